"""Matches that the motion model did not foresee, and matches that it must not make."""

import math
from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import (
    MAX_PAIRS,
    NO_PAIRS,
    Pairs,
    box_areas,
    box_centers,
    box_sizes,
    highest,
    intersections,
)
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Rule

# Times a box's x1, y1, x2, y2, these grow towards the image's left, top, right and bottom border.
_OUTWARD = np.array([-1, -1, 1, 1])
# A frame that would need a larger table of distances is a crowd, in which nothing is alone.
_MOST_DISTANCES = MAX_PAIRS // 4


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LoneMatchRule(Rule):
    """A track that was just seen takes a strong detection that is left over, if there is no other
    explanation for either: a ball was kicked, someone fell, or frames are seconds apart.

    Args:
        lone_reach: How far apart they may be, in sqrt(width * height). 0 switches the rule off.
        lone_misses: For how many frames before this one the track may have been missed.
        lone_clearance: Every other box of about their size must be so many times as far away.
        lone_area_ratio: By what factor the areas of boxes of about one size may differ.
        lone_side_ratio: By what factor each side may change, unless the two boxes overlap.
    """

    strong_score: float = option(high=1)
    lone_reach: float = option(6.0)
    lone_misses: int = option(1)
    lone_clearance: float = option(2.0, low=1)
    lone_area_ratio: float = option(2.5, low=1)
    lone_side_ratio: float = option(1.3, low=1)

    @property
    def is_active(self) -> bool:
        return self.lone_reach > 0

    def rematch(
        self, table: TrackTable, detections: Detections, matches: Pairs, unmatched: np.ndarray
    ) -> Pairs:
        columns = unmatched[detections.scores[unmatched] >= self.strong_score]
        if not len(columns) or len(columns) * max(len(table), len(detections)) > _MOST_DISTANCES:
            return NO_PAIRS
        is_free = (table.misses <= self.lone_misses + 1) & (table.scores >= self.strong_score)
        is_free[matches[0]] = False
        if not is_free.any():
            return NO_PAIRS
        rows, is_lone = self._nearest(detections.boxes[columns], table.last_boxes)
        rows, columns = (each[is_lone & is_free[rows]] for each in (rows, columns))
        last, boxes = table.last_boxes[rows], detections.boxes[columns]
        partners, is_lone = self._nearest(last, detections.boxes)
        change = np.abs(np.log(box_sizes(boxes) / box_sizes(last))).max(axis=1)
        is_alike = (change <= math.log(self.lone_side_ratio)) | (intersections(last, boxes) > 0)
        is_match = (
            is_lone & (partners == columns) & is_alike & (table.labels[rows] == detections.labels[columns])
        )
        order = rows[is_match].argsort()  # Cues expect the rows to rise.
        return rows[is_match][order], columns[is_match][order]

    def _nearest(self, boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each box, the nearest other of about its size, and whether that one is in reach and alone."""
        areas = box_areas(boxes)[:, None]
        offsets = box_centers(boxes)[:, None] - box_centers(others)
        distances = np.hypot(offsets[..., 0], offsets[..., 1]) / np.sqrt(areas)
        distances[np.abs(np.log(box_areas(others) / areas)) > math.log(self.lone_area_ratio)] = np.inf
        nearest = distances.min(axis=1, keepdims=True)
        # Boxes within a side of each other are never clearly apart.
        rivals = np.count_nonzero(distances <= self.lone_clearance * np.maximum(nearest, 1), axis=1) - 1
        return distances.argmin(axis=1), (nearest[:, 0] <= self.lone_reach) & (rivals == 0)


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class ExitRule(Rule):
    """Nothing turns round at once. So a track that is on its way out of the image cannot take a box that
    reaches farther in than its last one: that is another object, which is coming in.

    Args:
        exit_share: A track is on its way out if less than this share of its size is predicted to be inside.
        exit_speed: It must also move outwards by so many of its sizes in a second.
        exit_tolerance: The share of its size by which a box may reach farther in than predicted.
        turn_seconds: After so long it may have come back, unless another track has come in meanwhile.
        full_size_seconds: The time constant with which a box that shrinks is believed.
    """

    exit_share: float = option(0.5, high=1)
    exit_speed: float = option(0.4)
    exit_tolerance: float = option(0.15)
    turn_seconds: float = option(0.25)
    full_size_seconds: float = option(1.0, ABOVE_ZERO)

    @property
    def is_active(self) -> bool:
        return self.exit_share > 0

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        return {"full_size": box_sizes(detections.boxes), "previous_boxes": detections.boxes.copy()}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        """Many detectors cut their boxes at the border, so a box that shrinks is believed only slowly."""
        sizes, kept = box_sizes(table.boxes), math.exp(-table.step.seconds / self.full_size_seconds)
        table.state["full_size"] = sizes + kept * np.maximum(table.state["full_size"] - sizes, 0)
        table.state["previous_boxes"] = table.boxes.copy()

    def rescale(self, table: TrackTable, factors: np.ndarray) -> None:
        table.state["full_size"] *= factors
        table.state["previous_boxes"] *= np.tile(factors, 2)

    def may_match(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray | bool:
        if detections.image_size is None:
            return True
        borders, sizes = (
            np.array([0, 0, *detections.image_size]),
            table.state["full_size"].take((0, 1, 0, 1), 1),
        )
        predicted = _depths(table.boxes, borders)
        is_leaving = predicted < self.exit_share * sizes
        if not is_leaving.any():
            return True
        speeds = (_depths(table.state["previous_boxes"], borders) - predicted) / table.step.seconds
        is_leaving &= speeds > self.exit_speed * sizes
        deepest = np.maximum(predicted + self.exit_tolerance * sizes, _depths(table.last_boxes, borders))
        is_open = np.ones(len(pairs[0]), dtype=bool)
        chosen = np.flatnonzero(
            is_leaving.any(axis=1)[pairs[0]] & self._cannot_have_turned(table, detections, pairs)
        )
        rows, depths = pairs[0][chosen], _depths(detections.boxes[pairs[1][chosen]], borders)
        is_open[chosen] = ~(is_leaving[rows] & (depths > deepest[rows])).any(axis=1)
        return is_open

    def _cannot_have_turned(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        """Too little time has passed, or the box may be that of a track which came in too soon after."""
        (rows, columns), turned = pairs, table.last_times + self.turn_seconds
        arrivals = np.where((table.ids > 0) & (table.misses == 1), table.first_times, -np.inf)
        newest = highest(columns, arrivals[rows], len(detections), -np.inf)[columns]
        return (table.step.time <= turned[rows]) | (
            (newest > table.last_times[rows]) & (newest <= turned[rows])
        )


def _depths(boxes: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """(N, 4): how far each box reaches into the image from its left, top, right and bottom border."""
    return _OUTWARD * (borders - boxes.take((2, 3, 0, 1), axis=1))
