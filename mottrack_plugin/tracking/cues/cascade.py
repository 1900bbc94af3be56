"""The cost of the first match in RelationTrack's cascade."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...errors import require_range
from ...structures import Detections
from ...structures.boxes import Pairs
from ...structures.detections import EMBEDDING
from ..motion import KalmanMotion
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Cue
from .geometry import predicted_iou

# The 95% quantile of chi-squared with four degrees of freedom.
_CHI_SQUARED_95 = 9.4877
_SMALLEST_NORM = 1e-12


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class CascadeCostCue(Cue):
    """Adds ``first_limit`` less a weighted mean of three distances. The defaults are FairMOT's.

    Args:
        embedding_weight: Of the cosine distance to the track's running average. With 0, no frames are needed.
        motion_weight: Of the squared Mahalanobis distance, sum y^2 / S.
        overlap_weight: Of 1 - IoU.
        gate: Pairs beyond this squared Mahalanobis distance are barred. ``None`` bars none.
        first_limit: The highest cost of a match.
        momentum: The old embedding's share in the running average.
        strong_score: Weaker detections leave that average alone.
    """

    motion: KalmanMotion
    embedding_weight: float = option(0.98)
    motion_weight: float = option(0.02)
    overlap_weight: float = option(0.0)
    gate: float | None = _CHI_SQUARED_95
    first_limit: float = option(0.4, search=(0.2, 0.9))
    momentum: float = option(0.9, high=1, search=(0.5, 0.99))
    strong_score: float = option(high=1, search=(0.2, 0.9))

    def __post_init__(self) -> None:
        super().__post_init__()
        total = self.embedding_weight + self.motion_weight + self.overlap_weight
        self._total_weight = require_range("the sum of the weights", total, ABOVE_ZERO)
        self.needs_embeddings = self.embedding_weight != 0

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        innovation, variance, _ = self.motion.innovations(table, detections, pairs)
        distance = (innovation**2 / variance).sum(axis=1)
        cost = self.motion_weight * distance + self.overlap_weight * (
            1 - predicted_iou(table, detections, pairs)
        )
        if self.needs_embeddings:
            cost += (
                self.embedding_weight * (1 - table.state[EMBEDDING] @ detections.features[EMBEDDING].T)[pairs]
            )
        gains = self.first_limit - cost / self._total_weight
        return gains if self.gate is None else np.where(distance > self.gate, -np.inf, gains)

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        return {EMBEDDING: detections.features[EMBEDDING].copy()} if self.needs_embeddings else {}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        if self.needs_embeddings and len(rows):
            share = (1 - self.momentum) * (detections.scores[:, None] >= self.strong_score)
            average = (1 - share) * table.state[EMBEDDING][rows] + share * detections.features[EMBEDDING]
            norms = np.maximum(np.linalg.norm(average, axis=1, keepdims=True), _SMALLEST_NORM)
            table.state[EMBEDDING][rows] = average / norms
