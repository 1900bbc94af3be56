"""Feeding a source's frames to a tracker."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from ..association.records import Tracks
from ..errors import InputError
from ..formats.background import read_ahead
from ..formats.frames import Frame
from ..formats.mot_text import Rows
from ..formats.sources import Source
from ..formats.video import Video
from .tracker import Tracker


def frames_for(
    tracker: Tracker, source: Source, detections: Rows | None, split: str, keep_images: bool = False
) -> tuple[int, Iterator[tuple[Frame, np.ndarray | None]]]:
    """How many frames to expect, and each with its detections, as the tracker wants them."""
    footage = source.footage
    with_images = keep_images or tracker.needs_frames or detections is None
    if isinstance(footage, Video) or footage.images:
        with_images |= tracker.uses_frames
    elif detections is not None and tracker.needs_frames:
        raise InputError(f"{footage.image_folder}: no images; only --tracker motion works without them")
    # Without frames, seqinfo.ini still tells which detections lie outside them.
    tracker.image_size = None if with_images or isinstance(footage, Video) else footage.image_size
    count, frames = source.frames(split, with_images)
    return count, (
        (frame, None if detections is None else _as_table(detections.at(frame.number)))
        for frame in (read_ahead(frames) if with_images else frames)
    )


def tracked_frames(
    tracker: Tracker, source: Source, detections: Rows | None, split: str, keep_images: bool
) -> Iterator[tuple[Frame, Tracks]]:
    """Each frame with its tracks, once the tracker has settled them."""
    births = source.read_births()
    count, frames = frames_for(tracker, source, detections, split, keep_images)
    waiting: deque[Frame] = deque()
    for frame, rows in tqdm(frames, desc=source.name, total=count, unit="frame", mininterval=1):
        waiting.append(frame if keep_images else replace(frame, image=None))
        tracks = tracker.update(frame.image, rows, None if births is None else births.at(frame.number).boxes)
        if tracks.frame > 0:
            yield waiting.popleft(), tracks
    for tracks in tracker.flush():
        yield waiting.popleft(), tracks


def _as_table(rows: Rows) -> np.ndarray:
    return np.column_stack([rows.boxes, rows.scores, rows.classes - 1])
