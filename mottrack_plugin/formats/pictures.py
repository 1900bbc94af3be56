"""Decoded video frames as a player shows them."""

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from .bit_depth import stretch_if_narrow

# A pixel that claims to be more oblong than this is a mistake in the header.
_MAX_PIXEL_ASPECT = 8


class Pictures:
    """Turns one stream's frames into upright BGR images."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._name = stream.container.name
        aspect = float(stream.sample_aspect_ratio or 1)
        self._stored_aspect = aspect if 1 / _MAX_PIXEL_ASPECT <= aspect <= _MAX_PIXEL_ASPECT else 1.0
        self._reformatter = VideoReformatter()  # One for all frames, since it is slow to set up.
        self._transposes = self._flips_x = self._flips_y = False

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height, in the latest image."""
        return 1 / self._stored_aspect if self._transposes else self._stored_aspect

    def size(self, frame: av.VideoFrame) -> tuple[int, int]:
        self._read_display_matrix(frame)
        return (frame.height, frame.width) if self._transposes else (frame.width, frame.height)

    def image(self, frame: av.VideoFrame) -> np.ndarray:
        self._read_display_matrix(frame)
        image = self._to_bgr(frame)
        if self._transposes:
            image = cv2.transpose(image)
        if self._flips_x or self._flips_y:
            # OpenCV's codes: 1 mirrors left and right, 0 top and bottom, and -1 both.
            image = cv2.flip(image, -1 if self._flips_x and self._flips_y else int(self._flips_x))
        return np.ascontiguousarray(image)

    def _to_bgr(self, frame: av.VideoFrame) -> np.ndarray:
        if frame.format.name.startswith("gray16"):
            stretched = stretch_if_narrow(frame.to_ndarray(), self._name)
            if stretched is not None:
                return cv2.cvtColor(stretched, cv2.COLOR_GRAY2BGR)
        return self._reformatter.reformat(frame, format="bgr24").to_ndarray()

    def _read_display_matrix(self, frame: av.VideoFrame) -> None:
        """It shows (x, y) at (ax + cy, bx + dy), and holds until a frame brings another."""
        # frame.side_data would form a reference cycle, which keeps whole frames in memory.
        matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        if matrix is not None:
            (a, b), (c, d) = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].tolist()
            self._transposes = abs(b) > abs(a)
            self._flips_x, self._flips_y = (c < 0, b < 0) if self._transposes else (a < 0, d < 0)
