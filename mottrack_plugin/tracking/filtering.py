"""Which detections are worth tracking, and their scores on a scale from 0 to 1."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ..errors import InputError
from ..structures import Detections
from ..structures.boxes import MAX_PAIRS, is_usable, overlapping_pairs, paired_iou, require_few_overlaps
from ..structures.detections import IS_WANTED, PROBABILITY
from .part import ABOVE_ZERO, Part, option, require_numbers
from .score_scale import ScoreScale, TopScore


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class DetectionFilter(Part):
    """Runs before any features are computed, and uses only the frames seen so far.

    The recent scores show whether they are probabilities, percentages, logits or unbounded.

    Args:
        min_score: Weaker detections are left out.
        score_range: The detector's lowest and highest score. If given, they are mapped linearly to 0..1.
        ranked_scores: By how many recent scores their kind is judged, and an unbounded one is ranked.
        lowest_rank: What the lowest of them becomes. A detector's file is already cut at its own
            threshold, so even its weakest box is no sure false positive.
        usual_top_score, max_score_stretch: A timid detector's scores are multiplied so that its best
            reach the first, by a factor of at most the second. Tracks still show them unstretched.
        same_object_iou: Of two boxes with different labels that overlap by more, only the stronger stays.

    Attributes:
        dropped: How many detections had no area, no finite value or no part in the image.
    """

    min_score: float = option(0.1, high=1)
    score_range: tuple[float, float] | None = None
    ranked_scores: int = option(4096, low=1)
    lowest_rank: float = option(0.4, high=1)
    usual_top_score: float = option(0.9, high=1)
    max_score_stretch: float = option(1.0, low=1)
    same_object_iou: float = option(0.9, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.score_range is not None:
            low, high = require_numbers("score_range", self.score_range, 2, "(lowest, highest)")
            if not -np.inf < low < high < np.inf:
                raise InputError(f"score_range is {self.score_range}; it must be (lowest, highest)")
        self.dropped = 0
        self._scale, self._top = ScoreScale(self.ranked_scores, self.lowest_rank), TopScore()

    @property
    def best_probability(self) -> float | None:
        """Of all usable detections so far."""
        return self._top.best

    def __call__(self, detections: Detections) -> Detections:
        """A new ``Detections``. If it refuses them, the filter stays as it was."""
        usable = np.flatnonzero(
            is_usable(detections.boxes, detections.image_size) & np.isfinite(detections.scores)
        )
        scores, scale, top = detections.scores[usable], self._scale, self._top
        if len(usable) ** 2 > MAX_PAIRS:
            scale, top = copy(scale), copy(top)
        if self.score_range is None:
            scores = scale.to_probabilities(scores)
        else:
            scores = np.interp(scores, self.score_range, (0, 1))
        shortfall = self.usual_top_score / max(top.after(scores), ABOVE_ZERO)
        stretch = min(max(shortfall, 1), self.max_score_stretch)
        is_kept = scores >= self.min_score / stretch
        # The other classes have still shown the scale of this detector's scores.
        if IS_WANTED in detections.features:
            is_kept &= detections.features[IS_WANTED][usable]
        is_kept[is_kept] = ~self._is_relabelled(detections, usable[is_kept], scores[is_kept])
        kept = detections[usable[is_kept]]
        kept.scores = scores[is_kept]
        if self.max_score_stretch > 1:
            kept.features[PROBABILITY], kept.scores = kept.scores, np.minimum(stretch * kept.scores, 1)
        require_few_overlaps(kept.boxes)
        self.dropped += len(detections) - len(usable)
        self._scale, self._top = scale, top
        return kept

    def _is_relabelled(self, detections: Detections, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Which of these rows repeat a stronger box under another label."""
        labels, is_repeat = detections.labels[rows], np.zeros(len(rows), dtype=bool)
        if len(rows) and (labels != labels[0]).any():
            order = np.lexsort((labels, -scores))
            boxes, labels = detections.boxes[rows[order]], labels[order]
            first, second = overlapping_pairs(boxes)
            is_same = (labels[first] != labels[second]) & (
                paired_iou(boxes[first], boxes[second]) > self.same_object_iou
            )
            is_repeat[order[np.maximum(first, second)[is_same]]] = True
        return is_repeat


def as_probabilities(scores: np.ndarray) -> np.ndarray:
    """For a whole result file. Many trackers give every box one number, such as -1, which becomes 1."""
    if not len(scores) or not np.isfinite(scores).all() or (scores == scores[0]).all():
        return np.ones(len(scores))
    return ScoreScale(1, DetectionFilter.lowest_rank).to_probabilities(scores)
