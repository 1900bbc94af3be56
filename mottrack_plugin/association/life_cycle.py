"""The life of a track, which is the same for every tracker: tentative, confirmed, lost, gone."""

from abc import ABC, abstractmethod

import numpy as np

from ..errors import require_range
from . import kalman
from .assignment import Pairs
from .boxes import box_sizes, pairwise_iou
from .gaps import GapFiller
from .records import Detections, Tracks
from .table import TrackTable

MAX_FILL_GAP = 10_000


class LifeCycle(ABC):
    """A tracker. Subclasses say which detection continues which track, and what a track remembers.

    Args:
        min_score: Weaker detections are dropped.
        birth_score: Weaker detections start no track. Raising it trades misses for false tracks.
        confirm_hits: A new track is reported once it has so many detections in a row; at once in
            the first frame.
        max_lost_seconds: How long a track without detections may still return.
        duplicate_iou: Of a seen and a lost track that overlap more, the younger is removed.
        min_area, max_aspect: Report no boxes that are smaller (pixels) or wider (width / height).
        fill_gaps: Fill gaps of up to so many frames. The output then lags by as many.
    """

    needs_embeddings = False

    def __init__(
        self,
        min_score: float = 0.4,
        birth_score: float = 0.4,
        confirm_hits: int = 2,
        max_lost_seconds: float = 1.0,
        duplicate_iou: float = 0.85,
        min_area: float = 0.0,
        max_aspect: float | None = None,
        fill_gaps: int = 0,
    ) -> None:
        for name, share in (
            ("min_score", min_score),
            ("birth_score", birth_score),
            ("duplicate_iou", duplicate_iou),
        ):
            require_range(name, share, 0, 1)
        require_range("confirm_hits", confirm_hits, 1)
        require_range("max_lost_seconds", max_lost_seconds, 0)
        require_range("fill_gaps", fill_gaps, 0, MAX_FILL_GAP)
        self.min_score = min_score
        self.birth_score = birth_score
        self.confirm_hits = confirm_hits
        self.max_lost_seconds = max_lost_seconds
        self.duplicate_iou = duplicate_iou
        self.min_area = min_area
        self.max_aspect = max_aspect
        self.fill_gaps = fill_gaps
        self.reset()

    @abstractmethod
    def associate(self, detections: Detections) -> Pairs:
        """Rows of the table, already advanced to this frame, and the detections that continue them."""

    @abstractmethod
    def first_memory(self, detections: Detections) -> np.ndarray:
        """The memory (N, width) of tracks that start with these detections."""

    @abstractmethod
    def next_memory(self, rows: np.ndarray, detections: Detections) -> np.ndarray:
        """The memory of ``rows`` once each has taken its detection."""

    @property
    def delay(self) -> int:
        """How many frames the output lags."""
        return self.fill_gaps

    def reset(self, frame_rate: float = 30.0) -> None:
        """Forget everything, for a new video."""
        require_range("frame_rate", frame_rate, 1e-3)
        self.frame_rate = frame_rate
        self.table = TrackTable.empty()
        self.latest = Tracks(frame=0)
        self._next_id = 1
        self._filler = GapFiller(self.fill_gaps)

    def update(self, detections: Detections) -> Tracks:
        """Take the next frame's detections and return the tracks of ``delay`` frames ago."""
        frame = self.latest.frame + 1
        detections = detections[detections.is_usable() & (detections.scores >= self.min_score)]
        self.table.advance()
        rows, columns = self.associate(detections) if len(self.table) and len(detections) else _NO_PAIRS
        self._continue_tracks(rows, detections[columns])
        self._end_tracks()
        self._start_tracks(detections[np.delete(np.arange(len(detections)), columns)])
        self._confirm_tracks(frame)
        self.latest = self._report(frame)
        return self._filler.push(self.latest)

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        return self._filler.flush()

    def _continue_tracks(self, rows: np.ndarray, detections: Detections) -> None:
        if len(rows):
            self.table.memory[rows] = self.next_memory(rows, detections)
            self.table.hit(rows, detections)

    def _end_tracks(self) -> None:
        table = self.table
        ends = table.misses > np.where(table.ids > 0, self.max_lost_seconds * self.frame_rate, 0)
        seen, lost = np.flatnonzero(table.misses == 0), np.flatnonzero((table.misses > 0) & ~ends)
        boxes = kalman.to_boxes(table.motion)
        same_class = table.labels[seen, None] == table.labels[lost]
        first, second = np.nonzero(same_class & (pairwise_iou(boxes[seen], boxes[lost]) > self.duplicate_iou))
        seen, lost = seen[first], lost[second]
        lifetime = table.age - table.misses
        ends[np.where(lifetime[seen] > lifetime[lost], lost, seen)] = True
        if ends.any():
            self.table = table[~ends]

    def _start_tracks(self, unmatched: Detections) -> None:
        newcomers = unmatched[unmatched.scores >= self.birth_score]
        if len(newcomers):
            self.table = self.table.joined(TrackTable.born_from(newcomers, self.first_memory(newcomers)))

    def _confirm_tracks(self, frame: int) -> None:
        rows = np.flatnonzero((self.table.ids == 0) & ((self.table.hits >= self.confirm_hits) | (frame == 1)))
        self.table.ids[rows] = self._next_id + np.arange(len(rows))
        self._next_id += len(rows)

    def _report(self, frame: int) -> Tracks:
        table = self.table
        boxes = kalman.to_boxes(table.motion)
        width, height = box_sizes(boxes).T
        shown = (table.ids > 0) & (table.misses == 0) & (width * height > self.min_area)
        if self.max_aspect is not None:
            shown &= width <= self.max_aspect * height
        rows = np.flatnonzero(shown)
        rows = rows[np.argsort(table.ids[rows])]
        return Tracks(frame, table.ids[rows], boxes[rows], table.scores[rows], table.labels[rows])


_NO_PAIRS: Pairs = (np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))
