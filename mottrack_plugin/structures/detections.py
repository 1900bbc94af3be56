"""One frame's detections, with all else that a tracker may know of that frame."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

# The name under which a detector's own embeddings stand in ``Detections.features``.
EMBEDDING = "embedding"
# Where the scores were stretched for the tracker, the detector's own probabilities stand under this name.
PROBABILITY = "probability"
# Masks that the caller may add: the classes that it wants, and those that the shipped scorers may describe.
IS_WANTED, MAY_BE_PERSON = "is_wanted", "may_be_person"
# Where only some detections have an appearance, this mask says which.
HAS_APPEARANCE = "has_appearance"


@dataclass(slots=True)
class Detections:
    """N detections. Indexing selects among them, and keeps what belongs to the frame as a whole.

    Attributes:
        boxes, scores, labels: (N, 4), (N,) and (N,). Labels count from 0.
        index: (N,), each one's row in the detections as they were first given.
        features: Named arrays with one row for each detection.
        time: In seconds, if the source tells it.
        image_size: Width and height, if they are known.
        warp: (2, 3), the camera's motion since the last frame, if it is known.
        birth_boxes: (K, 4). If given, tracks may start only at these.
        image: The BGR image, if a part asks for it with ``keeps_image``.
        is_cut: Whether the frame is the first of another shot.
        source: The caller's own object, which ``Tracks.to_supervision`` takes masks and data from.
    """

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    index: np.ndarray
    features: dict[str, np.ndarray] = field(default_factory=dict)
    time: float | None = None
    image_size: tuple[int, int] | None = None
    warp: np.ndarray | None = None
    birth_boxes: np.ndarray | None = None
    image: np.ndarray | None = None
    source: Any = None
    is_cut: bool = False

    @classmethod
    def of(
        cls,
        boxes: np.ndarray,
        scores: np.ndarray | None = None,
        labels: np.ndarray | None = None,
        **others: Any,
    ) -> "Detections":
        """Detections in the given order; by default certain ones of class 0."""
        count = len(boxes)
        scores = np.ones(count) if scores is None else scores
        labels = np.zeros(count, dtype=np.int64) if labels is None else labels
        return cls(boxes, scores, labels, np.arange(count), **others)

    @classmethod
    def empty(cls, **others: Any) -> "Detections":
        return cls.of(np.zeros((0, 4)), **others)

    @property
    def probabilities(self) -> np.ndarray:
        """The scores before any stretch."""
        return self.features.get(PROBABILITY, self.scores)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: np.ndarray) -> "Detections":
        return Detections(
            self.boxes[rows],
            self.scores[rows],
            self.labels[rows],
            self.index[rows],
            {name: values[rows] for name, values in self.features.items()},
            self.time,
            self.image_size,
            self.warp,
            self.birth_boxes,
            self.image,
            self.source,
            self.is_cut,
        )
