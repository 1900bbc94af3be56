"""Images into an H.264 stream that keeps their times, colours and pixel shape."""

import math
from fractions import Fraction

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter

_MIN_TICKS_PER_SECOND = 90_000  # MPEG's clock.
_MAX_STEP = 2**30  # An MP4 cannot hold a frame for many more ticks. These are about three hours.
_BT709, _LIMITED_RANGE = 1, 1  # FFmpeg's numbers for these tags.
_MAX_ASPECT_TERM = 1000
# A slower preset would cost half as much as the network. A short look ahead keeps the file small.
# B-frames would make the file's duration wrong where times are uneven.
_X264_OPTIONS = {"preset": "superfast", "crf": "24", "x264-params": "mbtree=1:rc-lookahead=5", "bf": "0"}


class Encoder:
    """The first image sets the size. Images of another size are scaled to it."""

    def __init__(self, container: OutputContainer, frame_rate: float) -> None:
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._container = container
        self._stream = container.add_stream("libx264", rate, options=_X264_OPTIONS)
        # Fine enough for any time, and a whole number of ticks for each frame of an even rate.
        self._tick = Fraction(1, rate.numerator * math.ceil(_MIN_TICKS_PER_SECOND / rate.numerator))
        self._period = int(1 / rate / self._tick)
        self._reformatter = VideoReformatter()
        self._origin: float | None = None
        self._pts = -self._period

    def write(self, image: np.ndarray, time: float | None = None, pixel_aspect: float = 1.0) -> None:
        """Add a BGR image. The video starts at the first ``time``; without times, the rate is even."""
        height, width = image.shape[:2]
        if height % 2 or width % 2:
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if not self._stream.codec_context.is_open:
            self._describe(image, pixel_aspect)
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), format="bgr24"),
            self._stream.width,
            self._stream.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=_LIMITED_RANGE,
        )
        self._pts += self._step_to(time)
        frame.pts, frame.time_base = self._pts, self._tick
        self._mux(frame)

    def close(self) -> None:
        if self._stream.codec_context.is_open:
            self._mux(None)

    def _describe(self, image: np.ndarray, pixel_aspect: float) -> None:
        codec = self._stream.codec_context
        codec.height, codec.width = image.shape[:2]
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        codec.time_base = self._stream.time_base = self._tick
        codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(_MAX_ASPECT_TERM)
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = _LIMITED_RANGE

    def _step_to(self, time: float | None) -> int:
        if time is None or self._origin is None:
            self._origin = time if self._origin is None else self._origin
            return self._period
        step = round((time - self._origin) / self._tick) - self._pts
        if step > _MAX_STEP:
            self._origin += float((step - _MAX_STEP) * self._tick)
        return min(max(step, 1), _MAX_STEP)

    def _mux(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._period  # It counts only for the last frame, which no other ends.
            self._container.mux(packet)
