"""When each frame was taken, and how quickly frames usually come."""

import math
from collections import deque
from dataclasses import dataclass
from numbers import Real

from ..errors import InputError, require_range

# Times that differ by less are equal. It is far above the rounding of a Unix timestamp.
TIME_TOLERANCE = 1e-5
MIN_FRAME_RATE = 1e-3
_REMEMBERED_INTERVALS = 30
# An interval of so many times the upper quartile is a pause, and says nothing about the usual rate.
# The median would not do: where frames arrive in bursts, it is the tiny interval within a burst.
_PAUSE = 6


@dataclass(frozen=True, slots=True)
class TimeStep:
    """One frame's place in time.

    Attributes:
        frame: Counts from 1.
        time: In seconds.
        seconds: Since the last frame that had detections.
        frame_rate: How many such frames a second have come lately.
        image_size: Width and height, as last known.
        shot_start: The time of the last cut.
    """

    frame: int
    time: float
    seconds: float
    frame_rate: float
    image_size: tuple[int, int] | None = None
    shot_start: float = -math.inf

    @property
    def lateness(self) -> float:
        """How many usual intervals this step spans, and at least 1. Rounded, so that even steps give 1."""
        return max(round(self.seconds * self.frame_rate, 3), 1)


class Clock:
    """Frames without a time of their own are ``1 / frame_rate`` apart, and the first is at 0."""

    def __init__(self, frame_rate: float) -> None:
        frame_rate = float(require_range("frame_rate", frame_rate, MIN_FRAME_RATE))
        self.interval = 1 / frame_rate
        self.latest = TimeStep(0, -math.inf, self.interval, frame_rate)
        self._detected_at: float | None = None
        self._intervals: deque[float] = deque(maxlen=_REMEMBERED_INTERVALS)

    def check(self, time: float | None) -> None:
        if time is None:
            return
        if not isinstance(time, Real) or isinstance(time, bool) or not math.isfinite(time):
            raise InputError(f"time is {time!r}; it must be a number of seconds")
        if float(time) <= self.latest.time:
            raise InputError(
                f"time is {time}, but the last frame's was {self.latest.time}. Times must rise; "
                "for a new video, call reset()"
            )

    def tick(
        self,
        time: float | None,
        is_detected: bool,
        image_size: tuple[int, int] | None = None,
        is_cut: bool = False,
    ) -> TimeStep:
        self.check(time)
        last = self.latest
        if time is None:
            time = last.time + self.interval if last.frame else 0.0
        seconds = self.interval if self._detected_at is None else float(time) - self._detected_at
        frame_rate = last.frame_rate
        if is_detected:
            if self._detected_at is not None:
                frame_rate = self._usual_rate(seconds)
            self._detected_at = float(time)
        shot_start = float(time) if is_cut else last.shot_start
        self.latest = TimeStep(
            last.frame + 1, float(time), seconds, frame_rate, image_size or last.image_size, shot_start
        )
        return self.latest

    def _usual_rate(self, interval: float) -> float:
        self._intervals.append(interval)
        longest = _PAUSE * sorted(self._intervals)[3 * (len(self._intervals) - 1) // 4]
        usual = [each for each in self._intervals if each <= longest]
        return len(usual) / sum(usual)
