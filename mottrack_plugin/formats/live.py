"""A live source's newest frames, through any breaks. A thread reads it, so that no delay builds up."""

import logging
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from http.client import HTTPResponse
from threading import Condition, Event, Thread
from typing import NamedTuple

from ..errors import InputError
from .addresses import Address, Camera
from .connections import Picture, connect
from .downloads import RETRY_SECONDS, STALL_SECONDS
from .frames import Frame

logger = logging.getLogger(__name__)

# Networks deliver in small bursts, so a frame may wait so long, among so many, before it is dropped.
_PATIENCE_SECONDS, _MOST_WAITING = 0.15, 8
_LEAST_STEP_SECONDS = 1e-3
# How often a wait looks for a request to stop.
_POLL_SECONDS = 0.1


class _Waiting(NamedTuple):
    number: int
    time: float
    arrival: float
    picture: Picture


class LiveFrames:
    """Iterating gives frames until ``stop`` is set, or until a break has lasted ``reconnect_seconds``.

    A dropped frame keeps its number. Times are the stream's own, and the clock's where it has none, where
    they jump, and across a break.
    """

    def __init__(
        self,
        place: Address | Camera,
        response: HTTPResponse | None,
        reconnect_seconds: float,
        stop: Event | None = None,
    ) -> None:
        self.place, self._response, self._reconnect_seconds = place, response, reconnect_seconds
        self._stop, self._is_over = stop or Event(), Event()
        self._waiting: deque[_Waiting] = deque(maxlen=_MOST_WAITING)
        self._change = Condition()
        self._last: _Waiting | None = None
        self._number, self._start = 0, float("inf")
        self._failure: Exception | None = None

    def __iter__(self) -> Generator[Frame, None, None]:
        reader = Thread(target=self._read, daemon=True)
        reader.start()
        try:
            while (taken := self._take()) is not None:
                assert taken.picture.image is not None
                yield Frame(taken.number, taken.time, taken.picture.image(), taken.picture.pixel_aspect)
            if self._failure is not None:
                raise self._failure
        finally:
            self._is_over.set()
            # Python must not end while that thread is inside FFmpeg.
            reader.join(2 * STALL_SECONDS)

    def _take(self) -> _Waiting | None:
        with self._change:
            while not (self._waiting or self._is_over.is_set() or self._stop.is_set()):
                self._change.wait(_POLL_SECONDS)
            while self._waiting and not self._stop.is_set():
                oldest = self._waiting.popleft()
                is_fresh = time.monotonic() - oldest.arrival <= _PATIENCE_SECONDS
                if is_fresh or oldest.picture.is_recording or not self._waiting:
                    self._change.notify()
                    return oldest
        return None

    def _read(self) -> None:
        try:
            self._connect(self._response)
            if self._last is None and not self._is_over.is_set():
                raise InputError(f"{self.place}: sends no frame that decodes")
            while self._last and not self._last.picture.is_recording and self._reconnect():
                pass
        except Exception as error:  # The thread that iterates raises it.
            self._failure = error
        finally:
            self._is_over.set()

    def _reconnect(self) -> bool:
        """Whether frames came again, until the next break."""
        last, deadline = self._last, time.monotonic() + self._reconnect_seconds
        if self._reconnect_seconds and not self._is_over.is_set():
            logger.warning("%s: broke off after frame %d; reconnecting", self.place, self._number)
        while self._last is last and time.monotonic() < deadline and not self._is_over.wait(RETRY_SECONDS):
            try:
                self._connect(None)
            except InputError:
                continue
        if self._last is last and not self._is_over.is_set():
            logger.warning(
                "%s: has ended, or did not return within %g seconds", self.place, self._reconnect_seconds
            )
        return self._last is not last

    def _connect(self, response: HTTPResponse | None) -> None:
        goes_on = False
        with closing(connect(self.place, response)) as pictures:
            for picture in pictures:
                if self._is_over.is_set():
                    return
                self._number += 1
                if picture.image is not None:
                    self._put(picture, goes_on)
                    goes_on = True

    def _put(self, picture: Picture, goes_on: bool) -> None:
        now, seconds = time.monotonic(), 0.0
        if (last := self._last) is not None:
            step = max(now - self._start - last.time, _LEAST_STEP_SECONDS)
            if goes_on and picture.timestamp is not None and last.picture.timestamp is not None:
                own = picture.timestamp - last.picture.timestamp
                step = own if 0 < own < step + STALL_SECONDS else step
            seconds = last.time + step
        # The frame that came soonest sets the clock. The last before a stall comes only when that is noticed.
        self._start = min(self._start, now - seconds)
        with self._change:
            while picture.is_recording and len(self._waiting) == _MOST_WAITING and not self._is_over.is_set():
                self._change.wait(_POLL_SECONDS)
            self._last = _Waiting(self._number, seconds, now, picture)
            self._waiting.append(self._last)
            self._change.notify()
