"""Showing a network the true shape of frames whose pixels are not square."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..formats.frames import Frame
from ..structures import Tracks


@dataclass(frozen=True)
class SquarePixels:
    """Stretches one side of a frame by ``scale`` (x, y), so that no detail is lost."""

    scale: tuple[float, float] = (1.0, 1.0)

    @classmethod
    def of(cls, frame: Frame) -> "SquarePixels":
        return cls((max(frame.pixel_aspect, 1.0), max(1 / frame.pixel_aspect, 1.0)))

    def image(self, stored: np.ndarray | None) -> np.ndarray | None:
        if stored is None or self.scale == (1, 1):
            return stored
        return cv2.resize(stored, None, fx=self.scale[0], fy=self.scale[1])

    def from_stored(self, table: np.ndarray | None) -> np.ndarray | None:
        """The table's first four columns are boxes."""
        if table is None or self.scale == (1, 1):
            return table
        return np.column_stack([table[:, :4] * (self.scale + self.scale), table[:, 4:]])

    def tracks_to_stored(self, tracks: Tracks) -> Tracks:
        if self.scale == (1, 1):
            return tracks
        ended = replace(tracks.ended, boxes=tracks.ended.boxes / (self.scale + self.scale))
        return replace(tracks, boxes=tracks.boxes / (self.scale + self.scale), ended=ended)
