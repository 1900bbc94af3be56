"""Which detections are worth tracking, and their scores on a scale from 0 to 1."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ..errors import InputError
from ..structures import Detections
from ..structures.boxes import is_usable, require_few_overlaps
from .part import Part, option, require_numbers


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class DetectionFilter(Part):
    """Runs before any features are computed, and uses only the frames seen so far.

    Scores pass unchanged until one falls outside 0..1. From then on each becomes its rank among the
    recent scores.

    Args:
        min_score: Weaker detections are left out.
        score_range: The detector's lowest and highest score. If given, they are mapped linearly to 0..1.
        ranked_scores: Among how many recent scores a score is ranked.
        lowest_rank: What the lowest of them becomes. A detector's file is already cut at its own
            threshold, so even its weakest box is no sure false positive.

    Attributes:
        dropped: How many detections had no area, no finite value or no part in the image.
    """

    min_score: float = option(0.1, high=1)
    score_range: tuple[float, float] | None = None
    ranked_scores: int = option(4096, low=1)
    lowest_rank: float = option(0.4, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.score_range is not None:
            low, high = require_numbers("score_range", self.score_range, 2, "(lowest, highest)")
            if not -np.inf < low < high < np.inf:
                raise InputError(f"score_range is {self.score_range}; it must be (lowest, highest)")
        self.dropped = 0
        self._recent = np.zeros(0)
        self._are_probabilities = True

    def __call__(self, detections: Detections) -> Detections:
        """A new ``Detections``. If it refuses them, the filter stays as it was."""
        usable = np.flatnonzero(
            is_usable(detections.boxes, detections.image_size) & np.isfinite(detections.scores)
        )
        scores = detections.scores[usable]
        recent = np.concatenate([self._recent[-self.ranked_scores :], scores])
        are_probabilities = self._are_probabilities and bool(((scores >= 0) & (scores <= 1)).all())
        if self.score_range is not None:
            scores = np.interp(scores, self.score_range, (0, 1))
        elif not are_probabilities:
            ranks = np.sort(recent).searchsorted(scores, side="right") / len(recent)
            scores = self.lowest_rank + (1 - self.lowest_rank) * ranks
        is_kept = scores >= self.min_score
        kept = detections[usable[is_kept]]
        kept.scores = scores[is_kept]
        require_few_overlaps(kept.boxes)
        self.dropped += len(detections) - len(usable)
        self._recent, self._are_probabilities = recent, are_probabilities
        return kept
