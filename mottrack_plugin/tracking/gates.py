"""Gating: which pairs of a track and a detection are worth scoring."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ..structures import Detections
from ..structures.boxes import Pairs, box_areas, box_centers, box_sizes, nearby_pairs, require_few_pairs
from .clock import TIME_TOLERANCE
from .motion import KalmanMotion
from .part import Part, option
from .table import TrackTable


@TASK_UTILS.register_module(name="OpenGate")
@dataclass(kw_only=True)
class Gate(Part):
    """Lets every pair through."""

    def pairs(self, table: TrackTable, detections: Detections) -> Pairs:
        """Rows of the table, rising, and of the detections."""
        require_few_pairs(len(table) * len(detections))
        return np.divmod(np.arange(len(table) * len(detections)), len(detections))


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class ReachGate(Gate):
    """Passes the detections whose centre is near the predicted one along both axes:

    |offset| <= reach_sides * sqrt(width * height) + reach_deviations * the prediction's standard deviation

    Args:
        return_seconds: With an ``appearance_weight``, a track that is lost for longer reaches all.
    """

    motion: KalmanMotion
    reach_sides: float = option(1.25)
    reach_deviations: float = option(2.0)
    appearance_weight: float = option(0.0)
    return_seconds: float = option(np.finfo(float).max)

    def pairs(self, table: TrackTable, detections: Detections) -> Pairs:
        deviations = np.sqrt(self.motion.center_variance(table))
        reach = (
            self.reach_sides * np.sqrt(box_areas(table.boxes))[:, None] + self.reach_deviations * deviations
        )
        if self.appearance_weight:
            reach[is_long_lost(table, self.return_seconds)] = np.inf
        return nearby_pairs(box_centers(table.boxes), reach, box_centers(detections.boxes))


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LastBoxGate(Gate):
    """The Bilinear LSTM paper's gate, against the track's last detection.

    Args:
        gate_shift: How far the top left corner may have moved, in the track's widths and heights.
        gate_ratio: By what factor each side may have changed. ``None`` switches both limits off.
        strong_score: Weaker detections can only carry on confirmed tracks seen in the last frame.
    """

    gate_shift: tuple[float, float] = option((3.5, 2.0))
    gate_ratio: float | None = 1.8
    strong_score: float = option(high=1, search=(0.2, 0.9))

    def pairs(self, table: TrackTable, detections: Detections) -> Pairs:
        require_few_pairs(len(table) * len(detections))
        was_seen = (table.ids > 0) & (table.misses == 1)
        is_open = (detections.scores >= self.strong_score) | was_seen[:, None]
        if self.gate_ratio is not None:
            last, boxes = table.last_boxes[:, None], detections.boxes
            ratios = box_sizes(boxes) / box_sizes(last)
            is_near = np.abs(boxes[:, :2] - last[..., :2]) < box_sizes(last) * self.gate_shift
            is_open &= (is_near & (ratios < self.gate_ratio) & (ratios > 1 / self.gate_ratio)).all(axis=2)
        rows, columns = np.nonzero(is_open)
        return rows, columns


def is_long_lost(table: TrackTable, seconds: float) -> np.ndarray:
    return (table.ids > 0) & (table.lost_seconds > seconds + TIME_TOLERANCE)
