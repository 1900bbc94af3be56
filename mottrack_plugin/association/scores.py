"""Detection scores that are not probabilities."""

import numpy as np

from ..errors import InputError

_REMEMBERED_SCORES = 4096
# A detector's file is already cut at its own threshold, so even its weakest box is no sure miss.
_LOWEST_RANK = 0.4


class ScoreScaler:
    """Brings scores into 0..1, using only the frames seen so far.

    With ``score_range`` the map is linear. Without it scores pass unchanged until one falls outside
    0..1; from then on each becomes its rank among the recent scores.
    """

    def __init__(self, score_range: tuple[float, float] | None = None) -> None:
        if score_range is not None and not -np.inf < score_range[0] < score_range[1] < np.inf:
            raise InputError(f"score_range is {score_range}; it must be (lowest, highest)")
        self.score_range = score_range
        self._recent = np.zeros(0)
        self._are_probabilities = True

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if self.score_range is not None:
            return np.interp(scores, self.score_range, (0, 1))
        self._recent = np.concatenate([self._recent[-_REMEMBERED_SCORES:], scores])
        self._are_probabilities &= bool(((scores >= 0) & (scores <= 1)).all())
        if self._are_probabilities:
            return scores
        ranks = np.sort(self._recent).searchsorted(scores, side="right") / len(self._recent)
        return _LOWEST_RANK + (1 - _LOWEST_RANK) * ranks
