"""Trajectory filling: straight lines across short gaps, at the price of a delay."""

from collections import deque
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..structures import Tracks


class GapFiller:
    """Holds frames back for ``max_gap`` frames, and fills each gap that closes within that time."""

    def __init__(self, max_gap: int) -> None:
        self.max_gap = max_gap
        self._frames: deque[Tracks] = deque()
        self._last_seen = Tracks(0)
        self._last_frames = np.zeros(0, dtype=np.int64)
        self._last_times = np.zeros(0)

    def __len__(self) -> int:
        return len(self._frames)

    def push(self, tracks: Tracks) -> Tracks:
        """Take the next frame and return the one from ``max_gap`` frames ago."""
        if self.max_gap == 0:
            return tracks
        _, now, then = np.intersect1d(tracks.ids, self._last_seen.ids, return_indices=True)
        self._fill(tracks[now], then)
        oldest = tracks.frame - self.max_gap
        may_return = self._last_frames >= oldest
        may_return[then] = False
        self._last_seen = tracks.joined(self._last_seen[may_return])
        self._last_frames = np.append(np.full(len(tracks), tracks.frame), self._last_frames[may_return])
        self._last_times = np.append(np.full(len(tracks), tracks.time), self._last_times[may_return])
        self._frames.append(tracks)
        return _by_id(self._frames.popleft()) if len(self._frames) > self.max_gap else Tracks(oldest)

    def flush(self) -> list[Tracks]:
        self._last_seen = Tracks(0)
        self._last_frames, self._last_times = self._last_frames[:0], self._last_times[:0]
        return [_by_id(self._frames.popleft()) for _ in range(len(self._frames))]

    def _fill(self, new: Tracks, then: np.ndarray) -> None:
        """Interpolate in time between ``new`` and the rows ``then`` of the last sightings."""
        old, gaps = self._last_seen[then], new.frame - self._last_frames[then]
        filled = replace(
            new, scores=np.minimum(new.scores, old.scores), detection_index=np.full(len(new), -1)
        )
        for back in range(1, gaps.max(initial=0)):
            frame = self._frames[-back]
            share = (new.time - frame.time) / (new.time - self._last_times[then])
            boxes = new.boxes + (old.boxes - new.boxes) * share[:, None]
            self._frames[-back] = frame.joined(replace(filled, boxes=boxes)[gaps > back])


def require_flushed(held_frames: int) -> None:
    if held_frames:
        raise InputError("this tracker still holds frames back; call flush() before finish()")


def _by_id(tracks: Tracks) -> Tracks:
    return tracks[np.argsort(tracks.ids)]
