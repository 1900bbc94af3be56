"""The life of a track, which is the same for every tracker: tentative, confirmed, lost, gone."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from ..errors import require_choice, require_range
from .assignment import NO_PAIRS, Pairs
from .boxes import box_areas, box_centers, box_sizes, pairwise_iou
from .gaps import GapFiller
from .kalman import FILTERS, BoxFilter
from .records import NO_VIEW, Detections, Tracks, View
from .scores import ScoreScaler
from .table import TrackTable

MAX_FILL_GAP = 1000
Extensions = tuple[np.ndarray, np.ndarray]  # Tracks, and the boxes to report for them.
_NO_EXTENSIONS = (NO_PAIRS[0], np.zeros((0, 4)))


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
        clip_boxes: Cut the reported boxes at the image's border, as MOT20 labels them.
        fill_gaps: Fill gaps of up to so many frames. The output then lags by as many.

    Attributes:
        dropped: How many detections were unusable since the last reset.
        uses_frames: Frames improve the result, whether or not it ``needs_frames``.
        TUNABLE: The range of each setting that ``mottrack tune`` searches.
    """

    needs_frames = False
    uses_frames = False
    needs_embeddings = False
    TUNABLE: ClassVar[dict[str, tuple[float, float]]] = {
        "birth_score": (0.2, 0.9),
        "max_lost_seconds": (0.3, 6.0),
    }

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
        clip_boxes: bool = False,
        fill_gaps: int = 0,
    ) -> None:
        self.min_score = require_range("min_score", min_score, 0, 1)
        self.birth_score = require_range("birth_score", birth_score, 0, 1)
        self.confirm_hits = require_range("confirm_hits", confirm_hits, 1)
        self.max_lost_seconds = require_range("max_lost_seconds", max_lost_seconds, 0)
        self.max_misses_per_hit = max_misses_per_hit
        self.duplicate_iou = require_range("duplicate_iou", duplicate_iou, 0, 1)
        self._filter_name = require_choice("kalman", kalman, FILTERS)
        self.smooth_boxes = smooth_boxes
        self.min_area = min_area
        self.max_aspect = max_aspect
        self.clip_boxes = clip_boxes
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

    def extend(self, rows: np.ndarray, detections: Detections) -> Extensions:
        """Which tracks other than the matched ``rows`` to report all the same, and their boxes."""
        return _NO_EXTENSIONS

    def new_filter(self) -> BoxFilter:
        """The Kalman filter for the next video."""
        return FILTERS[self._filter_name]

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
        self.kalman = self.new_filter()
        self.table = TrackTable.empty(self.kalman)
        self.view = NO_VIEW
        self.dropped = 0
        self._latest = Tracks(frame=0)
        self._next_id = 1
        self._next_key = 0
        self._scale_scores = ScoreScaler(score_range)
        self._filler = GapFiller(self.fill_gaps)

    def update(self, detections: Detections, view: View = NO_VIEW) -> Tracks:
        """Take the next frame's detections and return the tracks of ``delay`` frames ago."""
        detections, self.view = (detections, view) if view.is_described else self.prepare(detections, view)
        return self._take(detections)

    def prepare(self, detections: Detections, view: View) -> tuple[Detections, View]:
        """The costly half of ``update``, which no tunable setting changes. ``update`` accepts its result."""
        self.view = view
        usable = detections[detections.is_usable(view.size)]
        self.dropped += len(detections) - len(usable)
        usable = replace(usable, scores=self._scale_scores(usable.scores))
        return self.describe(usable[usable.scores >= self.min_score]), replace(view, is_described=True)

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        return self._filler.flush()

    def is_over(self, table: TrackTable) -> np.ndarray:
        """Which tracks have missed more frames than they may."""
        patience = np.where(table.ids > 0, self.max_lost_seconds * self.frame_rate, 0)
        if self.max_misses_per_hit is not None:
            patience = np.minimum(patience, self.max_misses_per_hit * table.hits)
        return table.misses > patience

    def may_start(self, detections: Detections, unmatched: np.ndarray) -> np.ndarray:
        """Which of the ``unmatched`` detections start a track."""
        newcomers = unmatched[detections.scores[unmatched] >= self.birth_score]
        if self.view.birth_boxes is None or not len(newcomers):
            return newcomers
        # Each given box claims its nearest detection, if their squared distance is below that one's area.
        boxes = detections.boxes[newcomers]
        distances = cdist(box_centers(self.view.birth_boxes), box_centers(boxes), "sqeuclidean")
        distances[~(distances < box_areas(boxes))] = np.inf
        return newcomers[np.unique(distances.argmin(axis=1)[np.isfinite(distances).any(axis=1)])]

    def is_proven(self, frame: int) -> np.ndarray:
        """Which tracks have been seen enough to get an id."""
        return (self.table.hits >= self.confirm_hits) | (frame == 1)

    def shown_boxes(self, table: TrackTable) -> np.ndarray:
        return table.filtered_boxes() if self.smooth_boxes else table.boxes.copy()

    def _take(self, detections: Detections) -> Tracks:
        self.table.advance()
        pairs = self.associate(detections) if len(self.table) and len(detections) else NO_PAIRS
        unmatched = np.delete(np.arange(len(detections)), pairs[1])
        return self._apply(detections, pairs, self.may_start(detections, unmatched))

    def _apply(self, detections: Detections, pairs: Pairs, newcomers: np.ndarray) -> Tracks:
        """Carry out one frame's decisions on the advanced table."""
        frame, (rows, columns) = self._latest.frame + 1, pairs
        extended, extended_boxes = self.extend(rows, detections)
        extensions = (self.table.keys[extended], extended_boxes)
        if len(self.table):
            taken = detections[columns]
            self.table.memory = self.next_memory(self.table, rows, taken)
            self.table.hit(rows, taken)
        self._end_tracks()
        self._start_tracks(detections, newcomers)
        self._confirm_tracks(frame)
        self._latest = self.report(self.table, frame, extensions)
        return self._filler.push(self._latest)

    def _end_tracks(self) -> None:
        ends = self.is_over(self.table)
        if self.duplicate_iou < 1:
            ends[self._duplicates(np.flatnonzero((self.table.misses > 0) & ~ends))] = True
        if ends.any():
            self.table = self.table[~ends]

    def _duplicates(self, lost: np.ndarray) -> np.ndarray:
        table = self.table
        seen, boxes = np.flatnonzero(table.misses == 0), table.filtered_boxes()
        same_class = table.labels[seen, None] == table.labels[lost]
        first, second = np.nonzero(same_class & (pairwise_iou(boxes[seen], boxes[lost]) > self.duplicate_iou))
        seen, lost = seen[first], lost[second]
        lifetime = table.age - table.misses
        return np.where(lifetime[seen] > lifetime[lost], lost, seen)

    def _start_tracks(self, detections: Detections, newcomers: np.ndarray) -> None:
        if len(newcomers):
            first = detections[newcomers]
            born = TrackTable.born_from(
                self.kalman, first, self._next_key + newcomers, self.first_memory(first)
            )
            self.table = self.table.joined(born)
        self._next_key += len(detections)

    def _confirm_tracks(self, frame: int) -> None:
        rows = np.flatnonzero((self.table.ids == 0) & self.is_proven(frame))
        self.table.ids[rows] = self._next_id + np.arange(len(rows))
        self._next_id += len(rows)

    def report(self, table: TrackTable, frame: int, extensions: Extensions = _NO_EXTENSIONS) -> Tracks:
        """The confirmed tracks that were seen in this frame or extended."""
        boxes, shown = self.shown_boxes(table), table.misses == 0
        if len(extensions[0]):
            _, rows, kept = np.intersect1d(table.keys, extensions[0], assume_unique=True, return_indices=True)
            boxes[rows], shown[rows] = extensions[1][kept], True
        if self.clip_boxes and self.view.size is not None:
            boxes = boxes.clip(0, np.tile(self.view.size, 2))
        width, height = box_sizes(boxes).T
        shown &= (table.ids > 0) & (width * height > self.min_area)
        if self.max_aspect is not None:
            shown &= width <= self.max_aspect * height
        rows = np.flatnonzero(shown)
        rows = rows[np.argsort(table.ids[rows])]
        return Tracks(frame, table.ids[rows], boxes[rows], table.scores[rows], table.labels[rows])
