"""Gating: which pairs of a track and a detection are worth scoring."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ..structures import Detections
from ..structures.boxes import (
    Pairs,
    box_areas,
    box_centers,
    box_sizes,
    highest,
    nearby_pairs,
    require_few_pairs,
)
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
class ShortlistGate(ReachGate):
    """Of the pairs in reach, passes those that could compete, so that a crowd costs a network little.
    A pair's distance is the mean offset of its four edges, in sqrt(width * height). It passes if

    distance <= shortlist_ratio * max(the track's least distance, the detection's) + shortlist_margin

    Args:
        shortlist_length: In a heap of boxes, a pair must be among so many nearest of its track or detection.
        explained_distance: A track and a detection that are each other's nearest, and this near, explain
            each other.
        far_reach, far_score: A track that is not explained reaches so many sides, for detections of this
            score that are not explained either.
    """

    shortlist_ratio: float = option(1.5, low=1)
    shortlist_margin: float = option(0.3)
    shortlist_length: int = option(6, low=1)
    explained_distance: float = option(0.25)
    far_reach: float = option(8.0)
    far_score: float = option(0.4, high=1)

    def pairs(self, table: TrackTable, detections: Detections) -> Pairs:
        (rows, columns), is_explained = self._shortlist(table, detections, super().pairs(table, detections))
        is_open = detections.scores >= self.far_score
        is_open[columns[is_explained]] = False
        is_searching = (table.ids > 0) | (table.misses == 1)
        is_searching[rows[is_explained]] = False
        if not is_open.any() or not is_searching.any():
            return rows, columns
        searching, others = np.flatnonzero(is_searching), np.flatnonzero(is_open)
        boxes = table.boxes[searching]
        reach = self.far_reach * np.sqrt(box_areas(boxes))[:, None].repeat(2, axis=1)
        far = nearby_pairs(box_centers(boxes), reach, box_centers(detections.boxes[others]))
        far, _ = self._shortlist(table, detections, (searching[far[0]], others[far[1]]))
        count = len(detections)
        return np.divmod(np.union1d(rows * count + columns, far[0] * count + far[1]), count)

    def _shortlist(self, table: TrackTable, detections: Detections, pairs: Pairs) -> tuple[Pairs, np.ndarray]:
        """The pairs that pass, and which of those explain each other."""
        rows, columns = pairs
        offsets = np.abs(table.boxes.take(rows, axis=0) - detections.boxes.take(columns, axis=0))
        distances = offsets @ np.full(4, 1 / 4) / np.sqrt(box_areas(table.boxes)).take(rows)
        of_track = highest(rows, -distances, len(table), -np.inf).take(rows)
        least = -np.minimum(of_track, highest(columns, -distances, len(detections), -np.inf).take(columns))
        kept = np.flatnonzero(distances <= self.shortlist_ratio * least + self.shortlist_margin)
        if len(kept) > self.shortlist_length * (len(table) + len(detections)):
            ranks = np.minimum(*(ranks_among(owners[kept], distances[kept]) for owners in pairs))
            kept = kept[ranks < self.shortlist_length]
        is_explained = ((distances <= least) & (distances < self.explained_distance))[kept]
        return (rows[kept], columns[kept]), is_explained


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


def ranks_among(owners: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Each pair's place among those of its owner, from 0 for the nearest."""
    order = np.lexsort((distances, owners))
    return (np.arange(len(order)) - owners[order].searchsorted(owners[order]))[order.argsort()]


def is_long_lost(table: TrackTable, seconds: float) -> np.ndarray:
    return (table.ids > 0) & (table.lost_seconds > seconds + TIME_TOLERANCE)
