"""Tracking videos and sequences into result files."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..association.records import Tracks
from ..errors import InputError
from ..formats.background import read_ahead, writing_behind
from ..formats.mot_text import Rows, writing_results
from ..formats.sources import Source
from ..formats.video import Video, writing_video
from ..visualization.overlay import Overlay
from .tracker import Tracker

logger = logging.getLogger(__name__)


def track_sources(
    tracker: Tracker,
    sources: list[Source],
    out_dir: Path,
    split: str = "all",
    with_video: bool = False,
    frame_rate: float | None = None,
) -> Iterator[Path]:
    """Write ``<name>.txt``, and ``<name>.mp4`` if asked, for each source. Yields each finished file."""
    outputs = [
        (out_dir / f"{each.name}.txt", out_dir / f"{each.name}.mp4" if with_video else None)
        for each in sources
    ]
    for source, paths in zip(sources, outputs, strict=True):
        _refuse_overwriting(source, paths)
    for source, (text, video) in zip(sources, outputs, strict=True):
        tracker.frame_rate = source.footage.frame_rate if frame_rate is None else frame_rate
        tracker.reset()
        _track_source(tracker, source, split, text, video)
        if tracker.dropped:
            logger.warning(
                "%s: dropped %d detections with no area, no finite value or no part in the image",
                source.detections_path or source.name,
                tracker.dropped,
            )
        yield from filter(None, (text, video))


def frames_for(
    tracker: Tracker, source: Source, detections: Rows | None, split: str, keep_images: bool = False
) -> tuple[int, Iterator[tuple[int, np.ndarray | None, np.ndarray | None]]]:
    """How many frames to expect, and each one's number, image and detections, as the tracker wants them."""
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
        (number, image, None if detections is None else _as_table(detections.at(number)))
        for number, image in (read_ahead(frames) if with_images else frames)
    )


def _track_source(tracker: Tracker, source: Source, split: str, text: Path, video: Path | None) -> None:
    detections = source.read_detections()
    has_classes = tracker.num_classes > 1 if detections is None else detections.has_classes
    overlay = Overlay()
    with ExitStack() as stack:
        write_rows = stack.enter_context(writing_results(text))
        if video is not None:
            write_image = stack.enter_context(writing_video(video, tracker.frame_rate))
            write_image = stack.enter_context(writing_behind(write_image))
        for number, image, tracks in _tracked_frames(tracker, source, detections, split, video is not None):
            write_rows(
                number, tracks.ids, tracks.boxes, tracks.scores, tracks.labels + 1 if has_classes else None
            )
            if image is not None:
                write_image(overlay.draw(image, tracks))


def _tracked_frames(
    tracker: Tracker, source: Source, detections: Rows | None, split: str, keep_images: bool
) -> Iterator[tuple[int, np.ndarray | None, Tracks]]:
    """Each frame's number and image with its tracks, once the tracker has settled them."""
    births = source.read_births()
    count, frames = frames_for(tracker, source, detections, split, keep_images)
    waiting: deque[tuple[int, np.ndarray | None]] = deque()
    for number, image, rows in tqdm(frames, desc=source.name, total=count, unit="frame", mininterval=1):
        waiting.append((number, image if keep_images else None))
        tracks = tracker.update(image, rows, None if births is None else births.at(number).boxes)
        if tracks.frame > 0:
            yield *waiting.popleft(), tracks
    for tracks in tracker.flush():
        yield *waiting.popleft(), tracks


def _as_table(rows: Rows) -> np.ndarray:
    return np.column_stack([rows.boxes, rows.scores, rows.classes - 1])


def _refuse_overwriting(source: Source, outputs: tuple[Path | None, ...]) -> None:
    video = source.footage.path if isinstance(source.footage, Video) else None
    inputs = (video, source.detections_path, source.births_path)
    for output in filter(None, outputs):
        if output.exists() and any(output.samefile(path) for path in filter(None, inputs)):
            raise InputError(f"{output}: the result would overwrite this input; choose another output folder")
