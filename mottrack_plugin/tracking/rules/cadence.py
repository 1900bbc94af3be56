"""Frames that come without boxes because the detector did not run on them."""

from dataclasses import dataclass

from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ..part import option
from .base import Rule


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class CadenceRule(Rule):
    """Notices a detector that runs on every n-th frame only. Once boxes have twice come n frames after the
    last ones, the empty frames between are taken as ``predict`` takes them, and count as no miss.

    Args:
        max_cadence: The largest n. 1 switches the rule off.
    """

    max_cadence: int = option(10, low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._cadence, self._last_gap, self._gap = 1, 0, 0

    @property
    def is_active(self) -> bool:
        return self.max_cadence > 1

    def is_skipped(self, detections: Detections) -> bool:
        self._gap += 1
        if not len(detections):
            return self._gap % self._cadence != 0
        gap, self._gap = self._gap, 0
        # A detector that runs by the clock is a frame early or late now and then.
        is_regular = min(gap, self._last_gap) > 1 and abs(gap - self._last_gap) <= 1
        if gap % self._cadence or self._cadence == 1:
            self._cadence = max(gap, self._last_gap) if is_regular and gap <= self.max_cadence else 1
        self._last_gap = gap
        return False
