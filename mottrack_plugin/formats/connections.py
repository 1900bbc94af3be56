"""One connection to a camera or a stream, as the pictures that come through it."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from http.client import HTTPResponse
from types import SimpleNamespace

import av
import av.logging
import cv2
import numpy as np
from av.container import InputContainer

from ..errors import InputError
from .addresses import Address, Camera
from .downloads import STALL_SECONDS, ask, read_some, refusal
from .pictures import Pictures

_PLAYLIST_START = b"#EXTM3U"
# FFmpeg would otherwise hold back seconds of video while it studies the stream.
_QUICK_START = {"analyzeduration": "100000", "fpsprobesize": "0"}
# These formats carry no times, though FFmpeg invents some.
_TIMELESS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")
# If decoding alone falls behind by so much, it skips to the next keyframe.
_MOST_LAG_SECONDS = 1.0
# A packet that took longer to come was waited for, so none is queued behind it.
_WAITED_SECONDS = 0.004


@dataclass(frozen=True)
class Picture:
    """``image`` converts it, which a dropped frame is spared. A recording can wait, and loses none."""

    image: Callable[[], np.ndarray] | None
    timestamp: float | None = None
    pixel_aspect: float = 1.0
    is_recording: bool = False


Connection = Generator[Picture, None, None]


def is_file(response: HTTPResponse) -> bool:
    """A playlist states its own length, and some cameras state a false one."""
    is_multipart = response.headers.get_content_maintype() == "multipart"
    return response.length is not None and not is_multipart and not _is_playlist(response)


def connect(place: Address | Camera, response: HTTPResponse | None = None) -> Connection:
    """It ends at a break. ``response`` is the server's answer, if it has been asked already."""
    if isinstance(place, Camera):
        yield from _from_camera(place)
        return
    # FFmpeg's messages may hold the address.
    with ExitStack() as stack, av.logging.Capture() as logs:
        if place.is_http:
            response = stack.enter_context(response or ask(place))
        for picture in _decoded(stack.enter_context(_opened(place, response))):
            logs.clear()
            yield picture


def _from_camera(camera: Camera) -> Iterator[Picture]:
    capture = cv2.VideoCapture(camera.number)
    try:
        if not capture.isOpened():
            raise InputError(
                f"{camera}: cannot be opened. Is it connected, and free for this program to use?"
            )
        while (image := capture.read()[1]) is not None:
            yield Picture(partial(np.asarray, image))
    finally:
        capture.release()


def _is_playlist(response: HTTPResponse) -> bool:
    with suppress(OSError):
        return response.peek(len(_PLAYLIST_START)).startswith(_PLAYLIST_START)
    return False


def _opened(address: Address, response: HTTPResponse | None) -> InputContainer:
    try:
        if response is None or _is_playlist(response):
            options = _QUICK_START | {"rtsp_transport": "tcp"}
            timeout = (2 * STALL_SECONDS, STALL_SECONDS * (1 if response is None else 4))
            container = av.open(
                address.whole, container_options=options, timeout=timeout, metadata_errors="ignore"
            )
        else:
            # What a server sends must not make FFmpeg open local files.
            options = _QUICK_START | {"protocol_whitelist": "none"}
            body = SimpleNamespace(read=partial(read_some, response))
            container = av.open(body, "r", container_options=options, metadata_errors="ignore")
    except av.error.HTTPUnauthorizedError:
        raise refusal(address, HTTPStatus.UNAUTHORIZED) from None
    except av.FFmpegError as error:
        cause = "no answer" if isinstance(error, av.error.ExitError) else error.strerror
        raise InputError(f"{address}: gives no video ({cause})") from None
    if not container.streams.video or container.streams.video[0].codec_context is None:
        container.close()
        raise InputError(f"{address}: gives no video that PyAV can decode")
    return container


def _decoded(container: InputContainer) -> Iterator[Picture]:
    stream, kind = container.streams.video[0], container.format.name
    pictures, is_recording = Pictures(stream), kind in ("hls", "rtsp") and bool(container.duration)
    packets = _readable(container.demux(stream))
    packets = _paced(packets) if kind == "hls" and not is_recording else packets
    lag = _Lag(is_watched=kind not in (*_TIMELESS, "hls") and not is_recording)
    while (packet := lag.next_of(packets)) is not None:
        if lag.is_skipping:
            yield Picture(None)
            continue
        frames = []
        with suppress(av.FFmpegError):
            frames = stream.decode(packet)
        for frame in frames:
            timestamp = None if kind in _TIMELESS else frame.time
            yield Picture(partial(pictures.image, frame), timestamp, pictures.pixel_aspect, is_recording)


def _readable(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    with suppress(av.FFmpegError, IndexError):
        yield from packets


def _seconds(packet: av.Packet) -> float | None:
    return None if packet.dts is None or not packet.time_base else float(packet.dts * packet.time_base)


def _paced(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """A playlist's segments come whole, seconds at a time. Unpaced, most frames would be dropped."""
    offset = None
    for packet in packets:
        if (seconds := _seconds(packet)) is not None:
            if offset is None or abs(seconds + offset - time.monotonic()) > STALL_SECONDS:
                offset = time.monotonic() - seconds
            time.sleep(max(seconds + offset - time.monotonic(), 0))
        yield packet


class _Lag:
    """How far the packets' times have fallen behind the clock since one had to be waited for."""

    def __init__(self, is_watched: bool) -> None:
        self._is_watched, self._least = is_watched, float("inf")
        self.is_skipping = False

    def next_of(self, packets: Iterator[av.Packet]) -> av.Packet | None:
        asked, packet = time.monotonic(), next(packets, None)
        if self._is_watched and packet is not None and (seconds := _seconds(packet)) is not None:
            now = time.monotonic()
            self._least = now - seconds if now - asked > _WAITED_SECONDS else min(self._least, now - seconds)
            is_late = now - seconds - self._least > _MOST_LAG_SECONDS
            self.is_skipping = is_late or (self.is_skipping and not packet.is_keyframe)
        return packet
