"""Feeding a live source's frames to a tracker."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..formats.frames import Frame
from ..structures import Tracks
from .frame_loop import Feeding, track_frames
from .tracker import Tracker

# The tracker is told of no longer step, so that its tracks outlive a break.
_LONGEST_STEP_SECONDS = 1.5


def tracked_live(
    tracker: Tracker, frames: Iterable[Frame], feeding: Feeding
) -> Iterator[tuple[Frame, Tracks]]:
    """Each frame with its tracks. Both bear their true times."""
    tracker.reset()
    # From each of these times on the tracker's clock, it is behind by so much.
    since, behind = [-np.inf], [0.0]

    def shortened() -> Iterator[tuple[Frame, None]]:
        last = None
        for frame in frames:
            if last is not None and (excess := frame.time - last - _LONGEST_STEP_SECONDS) > 0:
                behind.append(behind[-1] + excess)
                since.append(frame.time - behind[-1])
            last = frame.time
            yield replace(frame, time=frame.time - behind[-1]), None

    def true(time: float) -> float:
        return time + behind[bisect_right(since, time) - 1]

    for frame, tracks in track_frames(tracker, shortened(), None, feeding):
        first, last = (
            np.array([*map(true, each)]) for each in (tracks.ended.first_times, tracks.ended.last_times)
        )
        ended = replace(tracks.ended, first_times=first, last_times=last)
        yield replace(frame, time=true(frame.time)), replace(tracks, time=true(tracks.time), ended=ended)
