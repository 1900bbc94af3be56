"""Cues from a track's standing and a detection's score, wherever the two are."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Cue


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class PriorCue(Cue):
    """Adds match_bias - score_weight * (1 - score) - tentative_penalty (for a track without an id)
    + youth_weight * log(min(seconds seen / grown_seconds, 1)).

    Args:
        match_bias: Raising it lets tracks take more doubtful boxes.
        score_weight: Raising it makes weak detections harder to match.
        tentative_penalty, youth_weight: Raising them favours confirmed tracks, and old ones.
    """

    match_bias: float = option(6.6, search=(3.0, 10.0))
    score_weight: float = option(5.9, search=(0.0, 10.0))
    tentative_penalty: float = option(2.4)
    youth_weight: float = option(0.2)
    grown_seconds: float = option(1.0, ABOVE_ZERO)

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        growth = np.log(np.minimum(table.seen_seconds / self.grown_seconds, 1))
        of_track = self.match_bias - self.tentative_penalty * (table.ids == 0) + self.youth_weight * growth
        return of_track[pairs[0]] - (self.score_weight * (1 - detections.scores))[pairs[1]]


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class PrecedenceCue(Cue):
    """Reshapes the gain g so far into w c g / sqrt(g^2 + c^2), which keeps its sign.

    Args:
        gain_ceiling: The c above. With it, one overconfident frame cannot outweigh all others in MHT.
        weak_weight: The w of a positive gain with a weak detection or a tentative track; otherwise w is 1.
            Lowering it lets the other pairs go first.
        strong_score: Detections below it are weak.
    """

    gain_ceiling: float = option(6.0, ABOVE_ZERO)
    weak_weight: float = option(0.1, ABOVE_ZERO, 1)
    strong_score: float = option(high=1)

    def combine(
        self, gains: np.ndarray, table: TrackTable, detections: Detections, pairs: Pairs
    ) -> np.ndarray:
        goes_first = (table.ids > 0)[pairs[0]] & (detections.scores >= self.strong_score)[pairs[1]]
        weights = np.where(goes_first | (gains < 0), 1, self.weak_weight)
        # sin(arctan(x)) is x / sqrt(x^2 + 1). A barred pair stays barred.
        squashed = weights * self.gain_ceiling * np.sin(np.arctan(gains / self.gain_ceiling))
        return np.where(gains == -np.inf, gains, squashed)
