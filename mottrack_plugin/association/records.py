"""What goes into a tracker and what comes out, for one frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

_no_integers = partial(np.zeros, 0, dtype=np.int64)


@dataclass(frozen=True)
class Detections:
    """``boxes`` (N, 4), ``scores`` (N,), ``labels`` (N,) from 0, ``embeddings`` (N, D or 0)."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    embeddings: np.ndarray

    @classmethod
    def of_boxes(cls, boxes: np.ndarray) -> "Detections":
        """Certain detections of one class, without embeddings."""
        return cls(
            boxes, np.ones(len(boxes)), np.zeros(len(boxes), dtype=np.int64), np.zeros((len(boxes), 0))
        )

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: np.ndarray) -> "Detections":
        return Detections(self.boxes[index], self.scores[index], self.labels[index], self.embeddings[index])

    def is_usable(self, image_size: tuple[int, int] | None) -> np.ndarray:
        """Which have finite numbers, a positive area and some part in the image, (N,)."""
        corners, far_corners = self.boxes[:, :2], self.boxes[:, 2:]
        is_sound = far_corners > corners
        if image_size is not None:
            is_sound &= (far_corners > 0) & (corners < image_size)
        return is_sound.all(axis=1) & np.isfinite(self.boxes).all(axis=1) & np.isfinite(self.scores)


@dataclass(frozen=True)
class View:
    """What a tracker can learn about a frame besides its detections. Any part may be missing.

    Attributes:
        size: Width and height.
        read_image: Gives the BGR image.
        embed: Gives a network's features for any boxes of this frame.
        embedder: The fingerprint of that network, which also made the detections' embeddings.
        warp: The camera's motion since the last frame (2, 3), if it is known already.
        birth_boxes: Tracks may start only at these, as under the public-detection protocol.
        is_described: The detections have been through ``LifeCycle.prepare``.
    """

    size: tuple[int, int] | None = None
    read_image: Callable[[], np.ndarray] | None = None
    embed: Callable[[np.ndarray], np.ndarray] | None = None
    embedder: str | None = None
    warp: np.ndarray | None = None
    birth_boxes: np.ndarray | None = None
    is_described: bool = False


NO_VIEW = View()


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

    def __getitem__(self, index: np.ndarray) -> "Tracks":
        return Tracks(self.frame, *(column[index] for column in self._columns()))

    def joined(self, other: "Tracks") -> "Tracks":
        return Tracks(self.frame, *map(np.concatenate, zip(self._columns(), other._columns(), strict=True)))

    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.ids, self.boxes, self.scores, self.labels
