"""What a tracker asks of its assigner, and the two that decide each frame at once."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs
from ..clock import TimeStep
from ..life_cycle import LifeCycle
from ..part import Part
from ..table import TrackTable
from .solvers import best_pairs, greedy_pairs


@dataclass(kw_only=True)
class Assigner(Part):
    """Most assigners only ``choose``. The other methods are for one that decides ``delay`` frames late."""

    @property
    def delay(self) -> int:
        return 0

    @property
    def rows_for_a_track(self) -> int:
        """At most how many rows stand for one track in the tables that it scores."""
        return 1

    def choose(
        self, table: TrackTable, detections: Detections, pairs: Pairs, gains: np.ndarray
    ) -> np.ndarray:
        """The indices of the pairs to match. No two may share a track or a detection."""
        raise NotImplementedError

    def assign(
        self, life_cycle: LifeCycle, table: TrackTable, detections: Detections
    ) -> tuple[Pairs, np.ndarray]:
        """The matches, and the detections that start a track."""
        (rows, columns), gains = life_cycle.score(table, detections)
        if len(gains):
            chosen = self.choose(table, detections, (rows, columns), gains)
            rows, columns = rows[chosen], columns[chosen]
        matches, unmatched = life_cycle.rematch(table, detections, (rows, columns))
        return matches, life_cycle.may_start(detections, unmatched)

    def look_ahead(
        self, life_cycle: LifeCycle, step: TimeStep, detections: Detections, is_detected: bool
    ) -> None:
        """See a frame as it arrives, ``delay`` frames before ``assign`` is asked about it."""

    def retain(self, table: TrackTable) -> None:
        """See which tracks are alive after a frame was decided."""

    def best_guess(self, table: TrackTable) -> TrackTable:
        """The tracks as they would stand if all frames so far were decided now."""
        return table


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class OptimalAssigner(Assigner):
    """The Hungarian assignment: the one with the highest sum of gains."""

    def choose(
        self, table: TrackTable, detections: Detections, pairs: Pairs, gains: np.ndarray
    ) -> np.ndarray:
        return best_pairs(*pairs, gains)


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class GreedyAssigner(Assigner):
    """Takes the best pair, strikes its track and its detection, and repeats."""

    def choose(
        self, table: TrackTable, detections: Detections, pairs: Pairs, gains: np.ndarray
    ) -> np.ndarray:
        return greedy_pairs(*pairs, gains)
