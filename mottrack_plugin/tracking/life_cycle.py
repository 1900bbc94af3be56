"""The life of a track: tentative, confirmed, lost, gone.

These steps work on any table, so the tracker, MHT's branches and the scorer's training all use them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..structures import Detections
from ..structures.boxes import NO_PAIRS, Pairs
from .clock import TIME_TOLERANCE, TimeStep
from .cues import Cue
from .gates import Gate
from .motion import MotionModel
from .rules import Rule
from .table import TrackTable

# A frame that comes so many usual intervals after the last one stands for frames that never came.
_LATE = 1.5


class LifeCycle:
    """Asks the parts at each step, and keeps the table's own columns."""

    def __init__(
        self, motion: MotionModel, candidates: Gate, cues: Sequence[Cue], rules: Sequence[Rule]
    ) -> None:
        self.motion = motion
        self.candidates = candidates
        self.cues = [each for each in cues if each.is_active]
        self.rules = [each for each in rules if each.is_active]
        self.parts = [motion, candidates, *self.cues, *self.rules]
        self._weighs_classes = any(each.weighs_classes for each in self.cues)

    def is_skipped(self, detections: Detections) -> bool:
        """Whether any rule finds that the detector did not run on this frame. All of them see it."""
        return any([rule.is_skipped(detections) for rule in self.rules])

    def advance(self, table: TrackTable, step: TimeStep, warp: np.ndarray | None = None) -> None:
        """Move the table to the next frame, which counts as a miss until ``carry_on`` says otherwise."""
        if len(table):
            self._follow_picture(table, step, warp)
            self.motion.predict(table, step)
            table.misses += 1
            table.age += 1
        table.step = step

    def foresee(self, table: TrackTable, step: TimeStep, warp: np.ndarray | None) -> np.ndarray:
        """The boxes (M, 4) on a frame without detections. Of that frame, only the camera's motion stays."""
        if not len(table):
            return table.boxes
        self._follow_picture(table, step, warp)
        ahead = table[np.arange(len(table))]
        self.motion.predict(ahead, step)
        return ahead.boxes

    def score(
        self, table: TrackTable, detections: Detections, keeps_ended: bool = False
    ) -> tuple[Pairs, np.ndarray]:
        """The pairs that could be one object, and the gain (P,) of each. A match needs a gain above 0.

        ``keeps_ended`` is for a table from which tracks are not removed when they end.
        """
        pairs = NO_PAIRS
        if len(table) and len(detections):
            pairs = self._open(table, detections, self.candidates.pairs(table, detections), keeps_ended)
            self.motion.align(table, detections, pairs)
        for cue in self.cues:
            cue.survey(table, detections, pairs)
        return pairs, self._gains(table, detections, pairs)

    def rematch(self, table: TrackTable, detections: Detections, matches: Pairs) -> tuple[Pairs, np.ndarray]:
        """The matches with any that the rules add, and the detections that are still unmatched."""
        unmatched = _others(len(detections), matches[1])
        for rule in self.rules if len(unmatched) and len(matches[0]) < len(table) else ():
            if len((added := rule.rematch(table, detections, matches, unmatched))[0]):
                added = self._open(table, detections, added)
                # A rule may overrule a low gain, but not a cue that bars the pair.
                is_allowed = self._gains(table, detections, added) > -np.inf
                rows, columns = added[0][is_allowed], added[1][is_allowed]
                self.motion.restart(table, rows, detections[columns])
                matches = np.append(matches[0], rows), np.append(matches[1], columns)
                unmatched = _others(len(detections), matches[1])
        return matches, unmatched

    def carry_on(self, table: TrackTable, rows: np.ndarray, taken: Detections) -> None:
        """Give each of ``rows`` its row of ``taken``."""
        if not len(table):
            return
        for part in self.parts:
            part.update(table, rows, taken)
        table.last_boxes[rows] = taken.boxes
        table.scores[rows] = taken.scores
        table.probabilities[rows] = taken.probabilities
        table.detection_index[rows] = taken.index
        table.last_times[rows] = table.step.time
        table.hits[rows] += 1
        table.misses[rows] = 0

    def may_start(self, detections: Detections, unmatched: np.ndarray) -> np.ndarray:
        """Those of the ``unmatched`` detections that every rule lets start a track."""
        for rule in self.rules:
            if len(unmatched):
                unmatched = rule.may_start(detections, unmatched)
        return unmatched

    def start(self, table: TrackTable, first: Detections, keys: np.ndarray) -> TrackTable:
        """The table with a tentative track for each of the detections ``first``."""
        if not len(first):
            return table
        state = {name: values for part in self.parts for name, values in part.start(first).items()}
        return table.joined(TrackTable.born_from(table.step, state, keys, first))

    def newly_confirmed(self, table: TrackTable) -> np.ndarray:
        """The rows of the tentative tracks to which every rule now grants an id."""
        is_due = table.ids == 0
        for rule in self.rules if is_due.any() else ():
            is_due &= rule.may_confirm(table)
        return np.flatnonzero(is_due)

    def is_over(self, table: TrackTable) -> np.ndarray:
        """Which tracks, each taken alone, any rule ends. None outlives a cut."""
        is_over = table.last_times < table.step.shot_start
        for rule in self.rules:
            is_over |= rule.is_over(table)
        return is_over

    def ending(self, table: TrackTable, at: TimeStep | None = None) -> np.ndarray:
        """Which tracks end on this frame, or by the later step ``at``."""
        ends = self.is_over(table if at is None else replace(table, step=at))
        for rule in self.rules if len(table) else ():
            ends |= rule.is_redundant(table, ends)
        return ends

    def _gains(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        gains = np.zeros(len(pairs[0]))
        for cue in self.cues if len(gains) else ():
            gains = cue.combine(gains, table, detections, pairs)
        return gains

    def _open(
        self, table: TrackTable, detections: Detections, pairs: Pairs, keeps_ended: bool = False
    ) -> Pairs:
        """Those of the pairs that nothing bars."""
        (rows, columns), step = pairs, table.step
        if self._weighs_classes:
            is_open = np.ones(len(rows), dtype=bool)
        else:
            is_open = table.labels[rows] == detections.labels[columns]
        is_first_of_shot = step.time - step.seconds < step.shot_start + TIME_TOLERANCE
        if keeps_ended or is_first_of_shot or step.seconds * step.frame_rate > _LATE:
            is_open &= ~self.is_over(table.one_frame_earlier())[rows]
        for rule in self.rules:
            if (allowed := rule.may_match(table, detections, pairs)) is not True:
                is_open &= allowed
        return pairs if is_open.all() else (rows[is_open], columns[is_open])

    def _follow_picture(self, table: TrackTable, step: TimeStep, warp: np.ndarray | None) -> None:
        """A stream can change its resolution, and the camera can move."""
        before, after = table.step.image_size, step.image_size
        if before != after and before is not None and after is not None:
            factors = np.divide(after, before)
            for part in self.parts:
                part.rescale(table, factors)
            table.boxes, table.last_boxes = (
                each * np.tile(factors, 2) for each in (table.boxes, table.last_boxes)
            )
            table.step = replace(table.step, image_size=after)
        self.motion.follow_camera(table, warp)


def _others(count: int, taken: np.ndarray) -> np.ndarray:
    is_free = np.ones(count, dtype=bool)
    is_free[taken] = False
    return np.flatnonzero(is_free)
