"""What goes into a tracker and what comes out, for one frame."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

_no_integers = partial(np.zeros, 0, dtype=np.int64)


@dataclass(frozen=True)
class Detections:
    """``boxes`` (N, 4), ``scores`` (N,), ``labels`` (N,) from 0, unit ``embeddings`` (N, D or 0)."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    embeddings: np.ndarray

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: np.ndarray) -> "Detections":
        return Detections(self.boxes[index], self.scores[index], self.labels[index], self.embeddings[index])

    def is_usable(self) -> np.ndarray:
        """Which have finite numbers and a positive area, (N,)."""
        finite = np.isfinite(self.boxes).all(axis=1) & np.isfinite(self.scores)
        return finite & (self.boxes[:, 2:] > self.boxes[:, :2]).all(axis=1)


@dataclass(frozen=True)
class Tracks:
    """The objects in ``frame`` (from 1): ``ids`` (from 1, rising), ``boxes``, ``scores`` and ``labels``."""

    frame: int
    ids: np.ndarray = field(default_factory=_no_integers)
    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    labels: np.ndarray = field(default_factory=_no_integers)

    def __len__(self) -> int:
        return len(self.ids)
