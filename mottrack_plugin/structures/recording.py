"""Gathering a tracker's frames into ``Tracklets``."""

from collections import deque
from dataclasses import replace

import numpy as np

from .detections import EMBEDDING, Detections
from .tracklets import FrameTable, Tracklets
from .tracks import Tracks


class Recording:
    """Keeps each track's own detections, since smoothing and coasting are done better with hindsight.

    Where the resolution changes, the boxes are kept at the first one.
    """

    def __init__(self) -> None:
        self._waiting: deque[Detections] = deque()
        self._frames: list[tuple[int, float, np.ndarray, bool]] = []
        self._scales: list[np.ndarray] = []
        self._rows: list[tuple[np.ndarray, ...]] = []
        self._embeddings: list[np.ndarray | None] = []
        self._image_size: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self._frames)

    def expect(self, detections: Detections, appearance: str = EMBEDDING) -> None:
        """Take a frame as the tracker gets it, and the name of the feature that holds its embeddings. A
        tracker with a delay answers some frames later."""
        self._waiting.append(detections)
        self._embeddings.append(detections.features.get(appearance) if len(detections) else None)

    def settle(self, tracks: Tracks, to_stored: tuple[float, float] = (1, 1)) -> None:
        """Take the answer to the oldest such frame. ``to_stored`` is a factor for the results."""
        found = self._waiting.popleft()
        self._image_size = first_size = self._image_size or found.image_size
        scale = np.divide(found.image_size, first_size) if found.image_size and first_size else np.ones(2)
        _, rows, shown = np.intersect1d(found.index, tracks.detection_index, return_indices=True)
        ids, labels = np.zeros(len(found), dtype=np.int64), found.labels.copy()
        ids[rows], labels[rows] = tracks.ids[shown], tracks.labels[shown]
        numbers, boxes = np.full(len(ids), tracks.frame), found.boxes / np.tile(scale, 2)
        self._rows.append((numbers, ids, boxes, found.probabilities, labels, found.index))
        self._frames.append((tracks.frame, tracks.time, _shift(found) / scale, found.is_cut))
        self._scales.append(scale * to_stored)

    def tracklets(self) -> Tracklets:
        numbers, times, shifts, is_cut = map(np.array, zip(*self._frames, strict=True))
        width = next((each.shape[1] for each in self._embeddings if each is not None), 0)
        embeddings = [
            np.zeros((len(rows[0]), width)) if each is None else each
            for rows, each in zip(self._rows, self._embeddings, strict=False)
        ]
        frames, ids, boxes, scores, labels, index = map(np.concatenate, zip(*self._rows, strict=True))
        video = FrameTable(numbers, times, shifts, is_cut, self._image_size)
        table = np.concatenate(embeddings, dtype=np.float32)
        found = Tracklets(frames, ids, boxes, scores, labels, index, ids, table, video)
        return replace(found[found.ids > 0], spare=found[found.ids == 0])

    def to_stored(self, tracklets: Tracklets) -> Tracklets:
        """Back to each frame's own pixels."""
        return replace(tracklets, boxes=tracklets.boxes * np.tile(self._scales, 2)[tracklets.places])


def _shift(found: Detections) -> np.ndarray:
    """The camera's motion amid the boxes."""
    if found.warp is None:
        return np.full(2, np.nan)
    middle = found.boxes.reshape(-1, 2).mean(axis=0) if len(found) else np.zeros(2)
    return found.warp @ (*middle, 1) - middle
