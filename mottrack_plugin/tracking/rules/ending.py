"""When a track ends."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures.boxes import paired_iou, touching_pairs
from ..clock import TIME_TOLERANCE
from ..part import option
from ..table import TrackTable
from .base import Rule


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class TimeoutRule(Rule):
    """A tentative track ends at its first miss, and a confirmed one after a time.

    Args:
        max_lost_seconds: How long a track without detections may still return.
        max_misses_per_hit: Ends a track sooner, once its misses in a row exceed its hits so many times.
    """

    max_lost_seconds: float = option(1.0, search=(0.3, 6.0))
    max_misses_per_hit: float | None = option(None)

    def is_over(self, table: TrackTable) -> np.ndarray:
        is_over = table.lost_seconds > self.max_lost_seconds + TIME_TOLERANCE
        is_over |= (table.ids == 0) & (table.misses > 0)
        if self.max_misses_per_hit is not None:
            is_over |= table.misses > self.max_misses_per_hit * table.hits
        return is_over


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class DuplicateRule(Rule):
    """Of a seen and a lost track of one class with an IoU above ``duplicate_iou``, the younger ends."""

    duplicate_iou: float = option(0.85, high=1)

    @property
    def is_active(self) -> bool:
        return self.duplicate_iou < 1

    def is_redundant(self, table: TrackTable, is_over: np.ndarray) -> np.ndarray | bool:
        seen, lost = np.flatnonzero(table.misses == 0), np.flatnonzero((table.misses > 0) & ~is_over)
        if not len(seen) or not len(lost):
            return False
        first, second = touching_pairs(table.boxes[seen], table.boxes[lost])
        seen, lost, lifetime = seen[first], lost[second], table.age - table.misses
        is_same = table.labels[seen] == table.labels[lost]
        is_same &= paired_iou(table.boxes[seen], table.boxes[lost]) > self.duplicate_iou
        is_redundant = np.zeros(len(table), dtype=bool)
        is_redundant[np.where(lifetime[seen] > lifetime[lost], lost, seen)[is_same]] = True
        return is_redundant
