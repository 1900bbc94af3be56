"""``Streams``: many cameras on one copy of the weights."""

from collections.abc import Hashable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..structures import EndedTracks, Tracks
from ..structures.boxes import MAX_PAIRS
from .tracker import Tracker


class Streams:
    """A ``Tracker`` for each name, made when the name first appears. The arguments are ``Tracker``'s.

    Each stream has its own tracks, ids and clock, and gives what it would give alone. A stream that is
    left out of a call just waits, until ``close`` forgets it.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._fresh = Tracker(*arguments, **options)
        self._trackers: dict[Hashable, Tracker] = {}

    def update(
        self,
        frames: Mapping[Any, np.ndarray | None],
        detections: Mapping[Any, Any] | None = None,
        *,
        time: float | Mapping[Any, float] | None = None,
    ) -> dict[Any, Tracks]:
        """Track the next frame of each named stream. ``time`` is one for all, or one for each name."""
        detections = {} if detections is None else detections
        if not isinstance(frames, Mapping) or not isinstance(detections, Mapping):
            raise InputError("frames and detections must be dicts, with an entry for each stream's name")
        times = time if isinstance(time, Mapping) else dict.fromkeys(frames, time)
        if strays := [name for name in (*detections, *times) if name not in frames]:
            raise InputError(f"stream {strays[0]!r} has no entry in frames; give it a frame, or None")
        # One stream's bad input must not leave the others a frame ahead of what the caller received.
        for name, frame in frames.items():
            try:
                _check(self._trackers.get(name, self._fresh), frame, detections.get(name), times.get(name))
            except InputError as error:
                raise InputError(f"stream {name!r}: {error}") from error
        return {
            name: self.open(name).update(frame, detections.get(name), time=times.get(name))
            for name, frame in frames.items()
        }

    def open(self, name: Hashable, frame_rate: float | None = None) -> Tracker:
        """The stream's tracker. A new one gets ``frame_rate``, if it differs from the others'."""
        if name not in self._trackers:
            tracker = deepcopy(self._fresh)
            if frame_rate is not None:
                tracker.frame_rate = frame_rate
                tracker.reset()
            self._trackers[name] = tracker
        return self._trackers[name]

    def close(self, name: Hashable) -> tuple[list[Tracks], EndedTracks]:
        """Forget a stream. Returns its frames that were still held back, and the tracks that end with it."""
        tracker = self._trackers.pop(name)
        return tracker.flush(), tracker.finish()

    def __getitem__(self, name: Hashable) -> Tracker:
        return self._trackers[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._trackers)

    def __len__(self) -> int:
        return len(self._trackers)


def _check(tracker: Tracker, frame: np.ndarray | None, detections: Any, time: float | None) -> None:
    size, given = tracker.check(frame, detections, time)
    if given is not None and len(given[0]) ** 2 > MAX_PAIRS:
        # Only the filter knows which boxes count, so a copy of it tries them.
        deepcopy(tracker.pipeline.filter)(replace(given[0], image_size=size))
