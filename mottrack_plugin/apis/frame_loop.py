"""Feeding a source's frames to a tracker."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from ..errors import InputError, require_range
from ..formats.background import read_ahead
from ..formats.frames import Frame
from ..formats.mot_text import Rows
from ..formats.sources import Source
from ..formats.video import Video
from ..structures import Tracks
from ..structures.recording import Recording
from ..tracking.clock import MIN_FRAME_RATE
from .square_pixels import SquarePixels
from .tracker import Tracker

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
# tqdm's own would turn to seconds a frame for a slow model.
_BAR = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{remaining} left,{rate_noinv_fmt}]"
_LIVE_BAR = "{desc}: {n_fmt} frames [{elapsed},{rate_noinv_fmt}]"
_MOST_READ_AHEAD = 8
# Between two detections the camera's motion is measured on every third frame, and guessed on the others.
_CAMERA_STRIDE = 3


@dataclass(frozen=True)
class Feeding:
    """Which frames a tracker gets, and how.

    Attributes:
        keep_images: Whether the frames come back with them.
        frame_rate: Spaces the frames evenly, in place of their own times.
        detect_every: The frames between are predicted.
        title: Of the progress bar. Without one there is none.
    """

    split: str = "all"
    keep_images: bool = False
    frame_rate: float | None = None
    detect_every: int = 1
    title: str | None = None

    def __post_init__(self) -> None:
        if self.frame_rate is not None:
            require_range("frame_rate", self.frame_rate, MIN_FRAME_RATE)
        if require_range("detect_every", self.detect_every, 1) % 1:
            raise InputError(f"detect_every is {self.detect_every}; it must be a whole number")

    def looks_at(self, index: int) -> bool:
        """Whether the tracker gets this frame's image. The first frame has index 0."""
        return index % self.detect_every % _CAMERA_STRIDE == 0


def with_progress(frames: Iterable[Item], count: int | None, feeding: Feeding) -> Iterator[Item]:
    bar, is_hidden = _BAR if count else _LIVE_BAR, feeding.title is None
    return iter(
        tqdm(frames, feeding.title, count, unit=" frames", bar_format=bar, mininterval=1, disable=is_hidden)
    )


def frames_for(
    tracker: Tracker, source: Source, detections: Rows | None, feeding: Feeding
) -> Iterator[tuple[Frame, np.ndarray | None]]:
    """Each frame with its detections, as the tracker wants them. The tracker starts afresh."""
    footage = source.footage
    tracker.frame_rate = feeding.frame_rate or footage.frame_rate
    tracker.reset()
    if detections is not None:
        tracker.name_classes(dict(enumerate(detections.class_names or ())))
    with_images = feeding.keep_images or tracker.needs_frames or detections is None
    if isinstance(footage, Video) or footage.images:
        with_images |= tracker.uses_frames
    elif detections is not None and tracker.needs_frames:
        raise InputError(f"{footage.image_folder}: no images; only fusion and motion work without them")
    # Without frames, seqinfo.ini still tells which detections lie outside them.
    tracker.image_size = None if with_images or isinstance(footage, Video) else footage.image_size
    detected = None if detections is None else detections.frames
    is_read = None if feeding.keep_images else feeding.looks_at
    count, frames = source.frames(
        feeding.split, with_images, feeding.frame_rate, detected, tracker.needs_frames, is_read
    )
    # The frames between two detections are decoded while the detector runs.
    depth = min(int(feeding.detect_every), _MOST_READ_AHEAD)
    return (
        (frame, None if detections is None else _as_table(detections.at(frame.number)))
        for frame in with_progress(read_ahead(frames, depth) if with_images else frames, count, feeding)
    )


def tracked_frames(
    tracker: Tracker,
    source: Source,
    detections: Rows | None,
    feeding: Feeding,
    recording: Recording | None = None,
) -> Iterator[tuple[Frame, Tracks]]:
    """``track_frames`` for a video on disk, with warnings at its end."""
    births, has_tracks, last_number = source.read_births(), False, 0
    frames = frames_for(tracker, source, detections, feeding)
    for frame, tracks in track_frames(tracker, frames, births, feeding, recording):
        has_tracks, last_number = has_tracks or len(tracks) > 0, frame.number
        yield frame, tracks
    _warn_of_unused(source, detections, feeding.split, last_number)
    if not has_tracks and tracker.classes is not None:
        logger.warning("%s: no object of those classes became a track", source.name)
    elif not has_tracks and (best := tracker.pipeline.filter.best_probability) is not None:
        logger.warning(
            "%s: no detection became a track. The best score was %.2f; if such boxes are real objects, lower "
            "birth_score and min_score, or give the detector's score_range",
            source.name,
            best,
        )


def track_frames(
    tracker: Tracker,
    frames: Iterable[tuple[Frame, np.ndarray | None]],
    births: Rows | None,
    feeding: Feeding,
    recording: Recording | None = None,
) -> Iterator[tuple[Frame, Tracks]]:
    """Each frame with its tracks, once the tracker has settled them. They bear the frame's own number."""
    waiting: deque[tuple[Frame, SquarePixels]] = deque()

    def settled(*results: Tracks) -> Iterator[tuple[Frame, Tracks]]:
        for tracks in results:
            if tracks.frame > 0:
                frame, square = waiting.popleft()
                tracks = replace(tracks, frame=frame.number)
                if recording is not None:
                    recording.settle(tracks, (1 / square.scale[0], 1 / square.scale[1]))
                yield frame, square.tracks_to_stored(tracks)

    try:
        for index, (frame, rows) in enumerate(frames):
            # Only a network cares for the true shape.
            square = SquarePixels.of(frame) if rows is None or tracker.needs_frames else SquarePixels()
            waiting.append((frame if feeding.keep_images else replace(frame, image=None), square))
            if is_detected := index % feeding.detect_every == 0:
                image = square.image(frame.image)
                starts = None if births is None else square.from_stored(births.at(frame.number).boxes)
                prepared = tracker.prepare(image, square.from_stored(rows), starts, time=frame.time)
            elif feeding.looks_at(index):
                prepared = tracker.prepare_undetected(square.image(frame.image), frame.time)
            else:
                prepared = tracker.prepare_unseen(frame.time)
            if recording is not None:
                recording.expect(prepared, tracker.pipeline.appearance_feature)
            yield from settled(tracker.track(prepared, is_detected))
    except (InputError, OSError, KeyboardInterrupt):
        # The frames so far are still good. A signal in mid-update can leave the tracker unable to say.
        with suppress(Exception):
            yield from settled(*tracker.flush())
        raise
    yield from settled(*tracker.flush())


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
