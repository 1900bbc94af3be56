"""Video files in and out."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ..errors import InputError
from .atomic import replacing
from .sequence import DEFAULT_FRAME_RATE

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Video:
    """``length`` is what the file announces, which a damaged one does not keep."""

    path: Path
    frame_rate: float
    length: int
    image_size: tuple[int, int] | None = None

    @classmethod
    def open(cls, path: Path) -> "Video":
        with _open(path) as container:
            stream = container.streams.video[0]
            rate = float(stream.average_rate or stream.guessed_rate or DEFAULT_FRAME_RATE)
            return cls(
                path, rate, stream.frames or sum(packet.size > 0 for packet in container.demux(stream))
            )

    def __iter__(self) -> Iterator[np.ndarray]:
        """The frames that decode, as BGR images, turned upright."""
        count = 0
        with _open(self.path) as container:
            for frame in _decode(container):
                count += 1
                upright = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
                yield np.ascontiguousarray(upright)
        if count == 0:
            raise InputError(f"{self.path}: no frame of this video can be decoded")
        if count < self.length:
            logger.warning("%s announces %d frames, but only %d decode", self.path, self.length, count)


@contextmanager
def writing_video(path: Path, frame_rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield ``write(bgr_image)`` for an H.264 mp4 that browsers play.

    That format has even sides only, so an odd side gains one pixel at the right or the bottom.
    """
    with replacing(path, keep_interrupted=True) as partial, ExitStack() as stack:
        options = {"movflags": "+faststart"}
        container = stack.enter_context(av.open(str(partial.absolute()), "w", format="mp4", options=options))
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast"})
        stream.pix_fmt = "yuv420p"

        def write(image: np.ndarray) -> None:
            height, width = image.shape[:2]
            even = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
            if not stream.codec_context.is_open:
                stream.height, stream.width = even.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, format="bgr24")))

        stack.callback(lambda: container.mux(stream.encode()) if stream.codec_context.is_open else None)
        yield write


@contextmanager
def _open(path: Path) -> Iterator[InputContainer]:
    try:
        # FFmpeg would read a relative name with a colon as an address.
        with av.open(str(path.absolute()), metadata_errors="ignore") as container:
            # "tty" is how FFmpeg plays a text file.
            if not container.streams.video or container.format.name == "tty":
                raise InputError(f"{path}: not a video")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path}: not a readable video ({error.strerror})") from error


def _decode(container: InputContainer) -> Iterator[av.VideoFrame]:
    stream = container.streams.video[0]
    for packet in container.demux(stream):
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            continue  # Counted by the caller; the frames after it may be whole.
