"""Feeding a source's frames to a tracker."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..errors import InputError
from ..formats.background import read_ahead
from ..formats.frames import Frame
from ..formats.mot_text import Rows
from ..formats.sources import Source, find_sources
from ..formats.video import Video
from ..structures import Tracks
from ..structures.recording import Recording
from .square_pixels import SquarePixels
from .tracker import Tracker

logger = logging.getLogger(__name__)


def frames_for(
    tracker: Tracker,
    source: Source,
    detections: Rows | None,
    split: str,
    keep_images: bool = False,
    frame_rate: float | None = None,
) -> tuple[int, Iterator[tuple[Frame, np.ndarray | None]]]:
    """How many frames to expect, and each with its detections, as the tracker wants them.

    The tracker starts afresh. A ``frame_rate`` spaces the frames evenly, in place of their own times.
    """
    footage = source.footage
    tracker.frame_rate = footage.frame_rate if frame_rate is None else frame_rate
    tracker.reset()
    with_images = keep_images or tracker.needs_frames or detections is None
    if isinstance(footage, Video) or footage.images:
        with_images |= tracker.uses_frames
    elif detections is not None and tracker.needs_frames:
        raise InputError(f"{footage.image_folder}: no images; only fusion and motion work without them")
    # Without frames, seqinfo.ini still tells which detections lie outside them.
    tracker.image_size = None if with_images or isinstance(footage, Video) else footage.image_size
    detected = None if detections is None else detections.frames
    count, frames = source.frames(split, with_images, frame_rate, detected, tracker.needs_frames)
    return count, (
        (frame, None if detections is None else _as_table(detections.at(frame.number)))
        for frame in (read_ahead(frames) if with_images else frames)
    )


def tracked_frames(
    tracker: Tracker,
    source: Source,
    detections: Rows | None,
    split: str,
    keep_images: bool,
    frame_rate: float | None = None,
    shows_progress: bool = True,
    recording: Recording | None = None,
) -> Iterator[tuple[Frame, Tracks]]:
    """Each frame with its tracks, once the tracker has settled them. They bear the frame's own number."""
    births = source.read_births()
    count, frames = frames_for(tracker, source, detections, split, keep_images, frame_rate)
    waiting: deque[tuple[Frame, SquarePixels]] = deque()
    has_tracks = False

    def settled(*results: Tracks) -> Iterator[tuple[Frame, Tracks]]:
        nonlocal has_tracks
        for tracks in results:
            if tracks.frame > 0:
                has_tracks = has_tracks or len(tracks) > 0
                frame, square = waiting.popleft()
                tracks = replace(tracks, frame=frame.number)
                if recording is not None:
                    recording.settle(tracks, (1 / square.scale[0], 1 / square.scale[1]))
                yield frame, square.tracks_to_stored(tracks)

    last_number = 0
    try:
        for frame, rows in tqdm(
            frames, source.name, count, unit="frame", mininterval=1, disable=not shows_progress
        ):
            # Only a network cares for the true shape.
            square = SquarePixels.of(frame) if rows is None or tracker.needs_frames else SquarePixels()
            starts = None if births is None else births.at(frame.number).boxes
            last_number = frame.number
            waiting.append((frame if keep_images else replace(frame, image=None), square))
            given = (square.image(frame.image), square.from_stored(rows), square.from_stored(starts))
            prepared = tracker.prepare(*given, time=frame.time)
            if recording is not None:
                recording.expect(prepared, tracker.pipeline.appearance_feature)
            yield from settled(tracker.track(prepared))
    except (InputError, OSError, KeyboardInterrupt):
        # The frames so far are still good. A signal in mid-update can leave the tracker unable to say.
        with suppress(Exception):
            yield from settled(*tracker.flush())
        raise
    yield from settled(*tracker.flush())
    _warn_of_unused(source, detections, split, last_number)
    if not has_tracks and (best := tracker.pipeline.filter.best_probability) is not None:
        logger.warning(
            "%s: no detection became a track. The best score was %.2f; if such boxes are real objects, lower "
            "birth_score and min_score, or give the detector's score_range",
            source.name,
            best,
        )


def stream_images(
    tracker: Tracker, path: str | Path, detections: str | Path | None
) -> Iterator[tuple[np.ndarray | None, Tracks]]:
    """The work of ``Tracker.stream``. A bad path is refused at once, before the first frame is asked for."""
    return chain.from_iterable(_stream(tracker, each) for each in find_sources(Path(path), detections))


def _stream(tracker: Tracker, source: Source) -> Iterator[tuple[np.ndarray | None, Tracks]]:
    """One frame is held back, so that all the tracks still alive can end on the video's last."""
    has_images = isinstance(source.footage, Video) or bool(source.footage.images)
    held, own_size, own_rate = None, tracker.image_size, tracker.frame_rate
    try:
        for each in tracked_frames(
            tracker, source, source.read_detections(), "all", has_images, shows_progress=False
        ):
            if held is not None:
                yield held[0].image, held[1]
            held = each
    except InputError:
        if held is not None:
            yield held[0].image, held[1]
        raise
    finally:
        tracker.image_size, tracker.frame_rate = own_size, own_rate
    if held is not None:
        frame, tracks = held
        square = (
            SquarePixels.of(frame)
            if source.detections_path is None or tracker.needs_frames
            else SquarePixels()
        )
        rest = square.tracks_to_stored(replace(tracks, ended=tracker.finish())).ended
        yield frame.image, replace(tracks, ended=tracks.ended.joined(rest))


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
