"""The one tracker. Every named tracker is this class with other parts."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..structures import Detections, EndedTracks, Tracks
from ..structures.boxes import MAX_PAIRS
from ..structures.tracks import NONE_ENDED
from .assigners import Assigner
from .clock import Clock, TimeStep
from .cues import Cue
from .gaps import GapFiller, require_flushed
from .gates import Gate
from .life_cycle import LifeCycle
from .motion import MotionModel
from .part import Part
from .reporting import BoxReporter
from .rules import Rule
from .table import TrackTable

# glibc hands every large array back to the system until it has seen a larger one freed, up to 32 MiB.
# Freeing one at the start spares a crowd's temporary arrays their page faults in each frame.
np.empty(31 * 2**20, dtype=np.uint8)


class ModularTracker:
    """Tracks one stream. For each frame it predicts, scores, assigns, updates and reports.

    Attributes:
        table: The living tracks.
        delay: By how many frames the output lags.
    """

    def __init__(
        self,
        motion: MotionModel,
        candidates: Gate,
        cues: Sequence[Cue],
        assigner: Assigner,
        rules: Sequence[Rule],
        reporter: BoxReporter,
        frame_rate: float = 30.0,
    ) -> None:
        self.life_cycle = LifeCycle(motion, candidates, cues, rules)
        self.assigner = assigner
        self.reporter = reporter
        self.parts: list[Part] = [*self.life_cycle.parts, assigner, reporter]
        self.clock = Clock(frame_rate)
        self.table = TrackTable.empty()
        self.delay = assigner.delay + reporter.fill_gaps
        self._undecided: deque[tuple[TimeStep, Detections, bool]] = deque()
        self._reported = Tracks(0)
        self._filler = GapFiller(reporter.fill_gaps)
        self._next_id, self._next_key = 1, 0
        self._never_reported: set[int] = set()

    def update(self, detections: Detections, is_detected: bool = True) -> Tracks:
        """Take the next frame, and return the tracks of ``delay`` frames ago.

        If no detector ran on the frame, ``detections`` bring only its time and the camera's motion.
        """
        self.clock.check(detections.time)
        rows = max(len(self.table), len(detections)) * self.assigner.rows_for_a_track
        if rows * len(detections) <= MAX_PAIRS:
            return self._take(detections, is_detected)
        # A frame this full may be refused half-way, for too many pairs. It must then leave no trace.
        before = deepcopy(vars(self))
        try:
            return self._take(detections, is_detected)
        except InputError:
            vars(self).update(before)
            raise

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        decided = [self._decide_oldest() for _ in range(len(self._undecided))]
        return [tracks for tracks in decided if tracks.frame > 0] + self._filler.flush()

    def finish(self) -> EndedTracks:
        """End the tracks that are still alive, after ``flush``."""
        require_flushed(len(self._undecided) + len(self._filler))
        return self._end(np.ones(len(self.table), dtype=bool))

    @property
    def latest(self) -> Tracks:
        """The newest frame as it stands now. A tracker with a delay may still revise it."""
        if not self._undecided:
            return self._reported
        step, detections, _ = self._undecided[-1]
        best = self.assigner.best_guess(self.table)
        return self.reporter.report(best, step, detections, self.reporter.boxes(best), best.misses == 0)

    def _take(self, detections: Detections, is_detected: bool) -> Tracks:
        is_detected = is_detected and not self.life_cycle.is_skipped(detections)
        step = self.clock.tick(detections.time, is_detected, detections.image_size, detections.is_cut)
        self.assigner.look_ahead(self.life_cycle, step, detections, is_detected)
        self._undecided.append((step, detections, is_detected))
        if len(self._undecided) > self.assigner.delay:
            return self._decide_oldest()
        return Tracks(step.frame - self.delay)

    def _decide_oldest(self) -> Tracks:
        step, detections, is_detected = self._undecided.popleft()
        self._reported = (self._track if is_detected else self._foresee)(step, detections)
        if self._never_reported:
            self._never_reported.difference_update(self._reported.ids.tolist())
        return self._filler.push(self._reported)

    def _track(self, step: TimeStep, detections: Detections) -> Tracks:
        life_cycle = self.life_cycle
        life_cycle.advance(self.table, step, detections.warp)
        (rows, columns), newcomers = self.assigner.assign(life_cycle, self.table, detections)
        taken = detections[columns]
        extensions = self._extensions(rows, detections)
        if len(self.table) and len(detections):
            life_cycle.motion.adapt(self.table, rows, taken)
        life_cycle.carry_on(self.table, rows, taken)
        ended = self._end(life_cycle.ending(self.table))
        self._start(detections, newcomers)

        boxes, is_shown = self.reporter.boxes(self.table), self.reporter.shows(self.table, detections)
        for keys, guesses in extensions:
            _, rows, kept = np.intersect1d(self.table.keys, keys, assume_unique=True, return_indices=True)
            boxes[rows], is_shown[rows] = guesses[kept], True
        return self.reporter.report(self.table, step, detections, boxes, is_shown, ended)

    def _foresee(self, step: TimeStep, frame: Detections) -> Tracks:
        """What the last frame showed moves on, and no track counts a miss."""
        ended = self._end(self.life_cycle.ending(self.table, at=step))
        boxes = self.life_cycle.foresee(self.table, step, frame.warp)
        is_shown = np.isin(self.table.ids, self._reported.ids) & self.reporter.is_in_view(boxes, frame)
        tracks = self.reporter.report(self.table, step, frame, boxes, is_shown, ended)
        return replace(tracks, detection_index=np.full(len(tracks), -1))

    def _extensions(self, matched: np.ndarray, detections: Detections) -> list[tuple[np.ndarray, np.ndarray]]:
        """From each rule, the keys and boxes of unmatched tracks that are reported all the same."""
        if len(matched) == len(self.table):
            return []
        found = (rule.extend(self.table, matched, detections) for rule in self.life_cycle.rules)
        return [(self.table.keys[rows], boxes) for rows, boxes in found if len(rows)]

    def _start(self, detections: Detections, newcomers: np.ndarray) -> None:
        if len(newcomers):
            self.table = self.life_cycle.start(self.table, detections[newcomers], self._next_key + newcomers)
        self._next_key += len(detections)
        rows = self.life_cycle.newly_confirmed(self.table)
        self.table.ids[rows] = self._next_id + np.arange(len(rows))
        self._never_reported.update(range(self._next_id, self._next_id + len(rows)))
        self._next_id += len(rows)
        self.assigner.retain(self.table)

    def _end(self, ends: np.ndarray) -> EndedTracks:
        if not ends.any():
            return NONE_ENDED
        table, self.table = self.table, self.table[~ends]
        # A track whose boxes were all too small or too wide to report would spoil the caller's count.
        rows = np.flatnonzero(ends & ~np.isin(table.ids, [0, *self._never_reported]))
        self._never_reported.difference_update(table.ids[ends].tolist())
        rows = rows[np.argsort(table.ids[rows])]
        times = (table.first_times[rows], table.last_times[rows])
        return EndedTracks(table.ids[rows], table.labels[rows], table.last_boxes[rows], *times)
