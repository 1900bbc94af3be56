"""Trajectory filling: straight lines across short gaps, at the price of a delay."""

from collections import deque

import numpy as np

from .records import Tracks

_Entry = tuple[np.ndarray, float, int]  # box, score, label


class GapFiller:
    """Holds frames back for ``max_gap`` frames, and fills each gap that closes within that time."""

    def __init__(self, max_gap: int) -> None:
        self.max_gap = max_gap
        self._frames: deque[tuple[int, dict[int, _Entry]]] = deque()
        self._last_seen: dict[int, tuple[int, _Entry]] = {}

    def push(self, tracks: Tracks) -> Tracks:
        """Take the next frame and return the one from ``max_gap`` frames ago."""
        if self.max_gap == 0:
            return tracks
        entries = dict(
            zip(tracks.ids, zip(tracks.boxes, tracks.scores, tracks.labels, strict=True), strict=True)
        )
        for track, entry in entries.items():
            if track in self._last_seen:
                self._fill(track, tracks.frame, entry)
            self._last_seen[track] = (tracks.frame, entry)
        oldest = tracks.frame - self.max_gap
        self._last_seen = {track: seen for track, seen in self._last_seen.items() if seen[0] >= oldest}
        self._frames.append((tracks.frame, entries))
        return self._release() if len(self._frames) > self.max_gap else Tracks(oldest)

    def flush(self) -> list[Tracks]:
        self._last_seen.clear()
        return [self._release() for _ in range(len(self._frames))]

    def _fill(self, track: int, frame: int, entry: _Entry) -> None:
        then, (old_box, old_score, _) = self._last_seen[track]
        box, score, label = entry
        for back in range(1, frame - then):
            filled = box + (old_box - box) * back / (frame - then)
            self._frames[-back][1][track] = (filled, min(score, old_score), label)

    def _release(self) -> Tracks:
        frame, entries = self._frames.popleft()
        if not entries:
            return Tracks(frame)
        ids = sorted(entries)
        return Tracks(
            frame, np.array(ids), *map(np.array, zip(*(entries[track] for track in ids), strict=True))
        )
