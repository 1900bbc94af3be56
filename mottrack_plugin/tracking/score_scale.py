"""What kind of number a detector's scores are, judged from those that it has given so far."""

import numpy as np

# Rounding and score fusion can take a probability this share past its limits.
_OVERSHOOT = 0.05
# Up to this share of scores may be stray values without changing what the others are taken for.
_STRAY_SHARE = 0.05
# A float32 sigmoid has reached 1 by here, so no detector's logits go far beyond.
_LARGEST_LOGIT = 20
_PERCENT = 100
# The top of a detector's scale is its so-manyth best score, so that one outlier does not set it.
_BEST_SCORES = 5


class ScoreScale:
    """Turns probabilities, percentages, logits or unbounded scores into probabilities.

    Args:
        remembered: How many recent scores it judges by.
        lowest_rank: Unbounded scores become their rank among those, from this value to 1.
    """

    def __init__(self, remembered: int, lowest_rank: float) -> None:
        self.remembered = remembered
        self.lowest_rank = lowest_rank
        self._recent = np.zeros(0)

    def to_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Remembers ``scores`` too. Arrays are replaced, never changed, so a shallow copy is a snapshot."""
        recent = self._recent = np.concatenate([self._recent[-self.remembered :], scores])
        if _lie_within(recent, -_OVERSHOOT, 1 + _OVERSHOOT):
            return np.minimum(np.maximum(scores, 0), 1)
        if _lie_within(recent, -np.inf, _LARGEST_LOGIT) or np.median(recent) < 0:
            return (1 + np.tanh(scores / 2)) / 2
        # Many unbounded scores lie in this range too, so only rounding is forgiven.
        if recent.min() > -1 and recent.max() < _PERCENT + 1:
            return (scores / _PERCENT).clip(0, 1)
        ranks = np.sort(recent).searchsorted(scores, side="right") / len(recent)
        return self.lowest_rank + (1 - self.lowest_rank) * ranks


class TopScore:
    """The probability that a detector gives its surest boxes."""

    def __init__(self) -> None:
        self._best = np.zeros(0)

    @property
    def best(self) -> float | None:
        return float(self._best[-1]) if len(self._best) else None

    def after(self, scores: np.ndarray) -> float:
        """With these scores counted in; 1 before there are any."""
        if len(self._best) < _BEST_SCORES or (len(scores) and scores.max() > self._best[0]):
            self._best = np.sort(np.concatenate([self._best, scores]))[-_BEST_SCORES:]
        return float(self._best[len(self._best) // 2]) if len(self._best) else 1.0


def _lie_within(scores: np.ndarray, low: float, high: float) -> bool:
    """One stray among three or more is always forgiven."""
    strays = np.count_nonzero(scores < low) + np.count_nonzero(scores > high)
    return int(strays) <= max(_STRAY_SHARE * len(scores), len(scores) > 2)
