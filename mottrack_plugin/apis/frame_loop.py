"""Feeding a source's frames to a tracker."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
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
from .square_pixels import SquarePixels
from .tracker import Tracker

logger = logging.getLogger(__name__)

# The tracker is stepped through no more of one gap than this. Lost tracks end far sooner.
_MAX_GAP_SECONDS = 60
_NO_DETECTIONS = np.zeros((0, 6))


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
    other_rate = None if tracker.frame_rate == footage.frame_rate else tracker.frame_rate
    detected = None if detections is None else detections.frames
    count, frames = source.frames(split, with_images, other_rate, detected, tracker.needs_frames)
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
    waiting: deque[tuple[Frame, SquarePixels] | None] = deque()  # None stands for a missing frame.

    def settled(*results: Tracks) -> Iterator[tuple[Frame, Tracks]]:
        for tracks in results:
            if tracks.frame > 0 and (entry := waiting.popleft()) is not None:
                yield entry[0], replace(tracks, boxes=entry[1].to_stored(tracks.boxes))

    last_number, last_image = 0, None
    try:
        for frame, rows in tqdm(frames, desc=source.name, total=count, unit="frame", mininterval=1):
            missed = min(frame.missed, round(_MAX_GAP_SECONDS * tracker.frame_rate)) if last_number else 0
            for _ in range(missed):
                waiting.append(None)
                yield from settled(
                    tracker.update(last_image if tracker.needs_frames else None, _NO_DETECTIONS)
                )
            # Only a network cares for the true shape.
            square = SquarePixels.of(frame) if rows is None or tracker.needs_frames else SquarePixels()
            last_number, last_image = frame.number, square.image(frame.image)
            starts = None if births is None else births.at(frame.number).boxes
            waiting.append((frame if keep_images else replace(frame, image=None), square))
            yield from settled(
                tracker.update(last_image, square.from_stored(rows), square.from_stored(starts))
            )
    except (InputError, OSError, KeyboardInterrupt):
        # The frames so far are still good. A signal in mid-update can leave the tracker unable to say.
        with suppress(Exception):
            yield from settled(*tracker.flush())
        raise
    yield from settled(*tracker.flush())
    _warn_of_unused(source, detections, split, last_number)


def _warn_of_unused(source: Source, detections: Rows | None, split: str, last_number: int) -> None:
    """Where a video has pauses, only decoding shows whether the detections go on past its end."""
    if isinstance(source.footage, Video) and detections is not None and split != "train-half":
        last_detected = detections.frames.max(initial=0)
        if last_detected > max(last_number, source.footage.length):
            logger.warning(
                "%s has boxes up to frame %d, but the video ends at frame %d. Are they from another video, "
                "or from a copy at an even rate?",
                source.detections_path,
                last_detected,
                last_number,
            )


def _as_table(rows: Rows) -> np.ndarray:
    return np.column_stack([rows.boxes, rows.scores, rows.classes - 1])
