"""The life of a track, which is the same for every tracker: tentative, confirmed, lost, gone."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from ..errors import require_choice, require_range
from .assignment import NO_PAIRS, Pairs
from .boxes import box_sizes, pairwise_iou
from .gaps import GapFiller
from .kalman import FILTERS
from .records import Detections, Tracks, View
from .scores import ScoreScaler
from .table import TrackTable

MAX_FILL_GAP = 1000
_NO_VIEW = View()


class LifeCycle(ABC):
    """A tracker. Subclasses say which detection continues which track, and what a track remembers.

    Args:
        min_score: Weaker detections are left out.
        birth_score: Weaker detections start no track. Raising it trades false tracks for misses.
        confirm_hits: A new track is reported once it has so many detections in a row; at once in
            the first frame.
        max_lost_seconds: How long a track without detections may still return.
        max_misses_per_hit: Ends a track sooner, once its misses in a row exceed its hits so many times.
        duplicate_iou: Of a seen and a lost track that overlap more, the younger is removed.
        kalman: The filter on the box's ``aspect`` and height, or on its ``width`` and height.
        smooth_boxes: Report the Kalman filter's box rather than the detection's.
        min_area, max_aspect: Report no boxes that are smaller (pixels) or wider (width / height).
        fill_gaps: Fill gaps of up to so many frames. The output then lags by as many.

    Attributes:
        dropped: How many detections were unusable since the last reset.
    """

    needs_frames = False
    needs_embeddings = False

    def __init__(
        self,
        min_score: float = 0.4,
        birth_score: float = 0.4,
        confirm_hits: int = 2,
        max_lost_seconds: float = 1.0,
        max_misses_per_hit: float | None = None,
        duplicate_iou: float = 0.85,
        kalman: str = "aspect",
        smooth_boxes: bool = True,
        min_area: float = 0.0,
        max_aspect: float | None = None,
        fill_gaps: int = 0,
    ) -> None:
        self.min_score = require_range("min_score", min_score, 0, 1)
        self.birth_score = require_range("birth_score", birth_score, 0, 1)
        self.confirm_hits = require_range("confirm_hits", confirm_hits, 1)
        self.max_lost_seconds = require_range("max_lost_seconds", max_lost_seconds, 0)
        self.max_misses_per_hit = max_misses_per_hit
        self.duplicate_iou = require_range("duplicate_iou", duplicate_iou, 0, 1)
        self.kalman = FILTERS[require_choice("kalman", kalman, FILTERS)]
        self.smooth_boxes = smooth_boxes
        self.min_area = min_area
        self.max_aspect = max_aspect
        self.fill_gaps = require_range("fill_gaps", fill_gaps, 0, MAX_FILL_GAP)
        self.reset()

    def describe(self, detections: Detections) -> Detections:
        """The detections with the embeddings that this tracker needs, taken from ``self.view``."""
        return detections

    @abstractmethod
    def associate(self, detections: Detections) -> Pairs:
        """Rows of the table, already advanced to this frame, and the detections that continue them."""

    @abstractmethod
    def first_memory(self, detections: Detections) -> np.ndarray:
        """The memory (N, width) of tracks that start with these detections."""

    @abstractmethod
    def next_memory(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> np.ndarray:
        """The whole table's memory once each of ``rows`` has taken its detection and the rest none."""

    def extend(self, rows: np.ndarray, detections: Detections) -> tuple[np.ndarray, np.ndarray]:
        """Which tracks other than the matched ``rows`` to report all the same, and their boxes."""
        return NO_PAIRS[0], np.zeros((0, 4))

    @property
    def delay(self) -> int:
        """How many frames the output lags."""
        return self.fill_gaps

    @property
    def latest(self) -> Tracks:
        """The newest frame as it stands now; a tracker with a delay may still revise it."""
        return self._latest

    def reset(self, frame_rate: float = 30.0, score_range: tuple[float, float] | None = None) -> None:
        """Forget everything, for a new video."""
        self.frame_rate = require_range("frame_rate", frame_rate, 1e-3)
        self.table = TrackTable.empty(self.kalman)
        self.view = _NO_VIEW
        self.dropped = 0
        self._latest = Tracks(frame=0)
        self._next_id = 1
        self._next_key = 0
        self._scale_scores = ScoreScaler(score_range)
        self._filler = GapFiller(self.fill_gaps)

    def update(self, detections: Detections, view: View = _NO_VIEW) -> Tracks:
        """Take the next frame's detections and return the tracks of ``delay`` frames ago."""
        self.view = view
        usable = detections[detections.is_usable(view.size)]
        self.dropped += len(detections) - len(usable)
        usable = replace(usable, scores=self._scale_scores(usable.scores))
        return self._take(self.describe(usable[usable.scores >= self.min_score]))

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        return self._filler.flush()

    def is_over(self, table: TrackTable) -> np.ndarray:
        """Which tracks have missed more frames than they may."""
        patience = np.where(table.ids > 0, self.max_lost_seconds * self.frame_rate, 0)
        if self.max_misses_per_hit is not None:
            patience = np.minimum(patience, self.max_misses_per_hit * table.hits)
        return table.misses > patience

    def _take(self, detections: Detections) -> Tracks:
        self.table.advance()
        pairs = self.associate(detections) if len(self.table) and len(detections) else NO_PAIRS
        unmatched = np.delete(np.arange(len(detections)), pairs[1])
        return self._apply(detections, pairs, unmatched[detections.scores[unmatched] >= self.birth_score])

    def _apply(self, detections: Detections, pairs: Pairs, newcomers: np.ndarray) -> Tracks:
        """Carry out one frame's decisions on the advanced table."""
        frame, (rows, columns) = self._latest.frame + 1, pairs
        extended, extended_boxes = self.extend(rows, detections)
        extensions = dict(zip(self.table.keys[extended].tolist(), extended_boxes, strict=True))
        if len(self.table):
            self.table.memory = self.next_memory(self.table, rows, detections[columns])
            self.table.hit(rows, detections[columns])
        self._end_tracks()
        self._start_tracks(detections, newcomers)
        self._confirm_tracks(frame)
        self._latest = self.report(self.table, frame, extensions)
        return self._filler.push(self._latest)

    def _end_tracks(self) -> None:
        table = self.table
        ends = self.is_over(table)
        seen, lost = np.flatnonzero(table.misses == 0), np.flatnonzero((table.misses > 0) & ~ends)
        boxes = table.filtered_boxes()
        same_class = table.labels[seen, None] == table.labels[lost]
        first, second = np.nonzero(same_class & (pairwise_iou(boxes[seen], boxes[lost]) > self.duplicate_iou))
        seen, lost = seen[first], lost[second]
        lifetime = table.age - table.misses
        ends[np.where(lifetime[seen] > lifetime[lost], lost, seen)] = True
        if ends.any():
            self.table = table[~ends]

    def _start_tracks(self, detections: Detections, newcomers: np.ndarray) -> None:
        if len(newcomers):
            first = detections[newcomers]
            born = TrackTable.born_from(
                self.kalman, first, self._next_key + newcomers, self.first_memory(first)
            )
            self.table = self.table.joined(born)
        self._next_key += len(detections)

    def _confirm_tracks(self, frame: int) -> None:
        rows = np.flatnonzero((self.table.ids == 0) & ((self.table.hits >= self.confirm_hits) | (frame == 1)))
        self.table.ids[rows] = self._next_id + np.arange(len(rows))
        self._next_id += len(rows)

    def report(self, table: TrackTable, frame: int, extensions: dict[int, np.ndarray]) -> Tracks:
        """The confirmed tracks that were seen in this frame, or have a box in ``extensions`` by key."""
        boxes = table.filtered_boxes() if self.smooth_boxes else table.boxes.copy()
        shown = table.misses == 0
        for key, box in extensions.items():
            boxes[table.keys == key] = box
            shown |= table.keys == key
        width, height = box_sizes(boxes).T
        shown &= (table.ids > 0) & (width * height > self.min_area)
        if self.max_aspect is not None:
            shown &= width <= self.max_aspect * height
        rows = np.flatnonzero(shown)
        rows = rows[np.argsort(table.ids[rows])]
        return Tracks(frame, table.ids[rows], boxes[rows], table.scores[rows], table.labels[rows])
