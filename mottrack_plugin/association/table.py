"""The state of all living tracks, as one table of arrays."""

from dataclasses import dataclass, fields

import numpy as np

from .kalman import BoxFilter
from .records import Detections


@dataclass
class TrackTable:
    """One row for each track.

    Attributes:
        keys: The serial number of its first detection in the video, which names it from birth.
        ids: 0 until the track is confirmed.
        boxes, scores, labels: Those of its last detection.
        motion: Its state in ``kalman``.
        hits: Detections so far.
        misses: Frames since the last one.
        age: Frames since the first one.
        memory: (M, any width), whatever the tracker's scorer remembers.
    """

    kalman: BoxFilter
    keys: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    motion: np.ndarray
    hits: np.ndarray
    misses: np.ndarray
    age: np.ndarray
    memory: np.ndarray

    @classmethod
    def born_from(
        cls, kalman: BoxFilter, detections: Detections, keys: np.ndarray, memory: np.ndarray
    ) -> "TrackTable":
        ids, misses, age = np.zeros((3, len(detections)), dtype=np.int64)
        last = (detections.boxes, detections.scores, detections.labels)
        motion = kalman.start(detections.boxes, detections.scores)
        return cls(kalman, keys, ids, *last, motion, np.ones_like(ids), misses, age, memory)

    @classmethod
    def empty(cls, kalman: BoxFilter) -> "TrackTable":
        nothing = Detections.of_boxes(np.zeros((0, 4)))
        return cls.born_from(kalman, nothing, nothing.labels, nothing.embeddings)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: np.ndarray) -> "TrackTable":
        return TrackTable(self.kalman, *(column[rows] for column in self.columns()))

    def columns(self) -> list[np.ndarray]:
        return [getattr(self, column.name) for column in fields(self)[1:]]

    def joined(self, other: "TrackTable") -> "TrackTable":
        # An empty table does not know the memory's width.
        if not len(self) or not len(other):
            return self if len(self) else other
        return TrackTable(
            self.kalman, *map(np.concatenate, zip(self.columns(), other.columns(), strict=True))
        )

    def filtered_boxes(self) -> np.ndarray:
        """Where the Kalman filter has each track: a prediction, until ``hit`` corrects it."""
        return self.kalman.to_boxes(self.motion)

    def advance(self) -> None:
        """Move to the next frame, which counts as a miss until ``hit`` says otherwise."""
        self.motion = self.kalman.predict(self.motion, is_lost=self.misses > 0)
        self.misses += 1
        self.age += 1

    def hit(self, rows: np.ndarray, detections: Detections) -> None:
        self.motion[rows] = self.kalman.correct(self.motion[rows], detections.boxes, detections.scores)
        self.boxes[rows] = detections.boxes
        self.scores[rows] = detections.scores
        self.hits[rows] += 1
        self.misses[rows] = 0
