"""When a track ends."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import covered_shares, paired_iou, touching_pairs
from ..clock import TIME_TOLERANCE
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Rule


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class TimeoutRule(Rule):
    """A confirmed track ends after a time without detections, and a tentative one sooner.

    Args:
        max_lost_seconds: How long a track without detections may still return.
        max_misses_per_hit: Ends a track sooner, once its misses in a row exceed its hits so many times.
        hidden_share, hidden_weight: Time counts with this weight while a track that is seen covers this
            share of the last box. Lowering the weight keeps a hidden track for longer.
        hidden_check_seconds: How often that is looked at.
    """

    max_lost_seconds: float = option(1.0, search=(0.3, 6.0))
    max_misses_per_hit: float | None = option(None)
    hidden_share: float = option(0.8, high=1)
    hidden_weight: float = option(1.0, high=1)
    hidden_check_seconds: float = option(0.3, ABOVE_ZERO)

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        return {"spared_seconds": np.zeros(len(detections))}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        spared, step, period = table.state["spared_seconds"], table.step, self.hidden_check_seconds
        spared[rows] = 0
        if self.hidden_weight == 1 or (step.time + TIME_TOLERANCE) % period >= step.seconds:
            return
        since_check = max(period, step.seconds)
        is_lost = table.lost_seconds >= since_check
        is_lost[rows] = False
        lost = np.flatnonzero(is_lost)
        is_hidden = covered_shares(table.last_boxes[lost], detections.boxes) >= self.hidden_share
        spared[lost[is_hidden]] += (1 - self.hidden_weight) * since_check

    def is_over(self, table: TrackTable) -> np.ndarray:
        is_over = (
            table.lost_seconds - table.state.get("spared_seconds", 0) > self.max_lost_seconds + TIME_TOLERANCE
        )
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
