"""Tracking videos and sequences into result files."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import require_range
from ..formats.frames import Frame
from ..formats.mot_text import writing_results
from ..formats.source_names import result_paths
from ..formats.sources import Source
from ..structures import Tracks
from ..tracking.clock import MIN_FRAME_RATE
from ..visualization.overlay_video import writing_overlay
from .frame_loop import tracked_frames
from .mend_files import mended_results, read_own_results, tracked_offline
from .tracker import Tracker

if TYPE_CHECKING:
    from ..offline import Mender

logger = logging.getLogger(__name__)


def track_sources(
    tracker: Tracker,
    sources: list[Source],
    out_dir: Path,
    split: str = "all",
    with_video: bool = False,
    frame_rate: float | None = None,
    mender: "Mender | None" = None,
) -> Iterator[Path]:
    """Write ``<name>.txt``, and ``<name>.mp4`` if asked, for each source. Yields each finished file.

    With a ``mender``, the tracking is offline.
    """
    _check_rate(frame_rate)
    for source in sources:
        detections = source.read_detections()
        has_classes = tracker.num_classes > 1 if detections is None else detections.has_classes
        if mender is None:
            frames = tracked_frames(tracker, source, detections, split, with_video, frame_rate)
        else:
            frames = tracked_offline(tracker, mender, source, detections, split, with_video, frame_rate)
        written = _write(frames, source, out_dir, has_classes, with_video, frame_rate)
        if tracker.dropped:
            logger.warning(
                "%s: dropped %d detections with no area, no finite value or no part in the image",
                source.detections_path or source.name,
                tracker.dropped,
            )
        yield from written


def mend_sources(
    reader: Tracker,
    mender: "Mender",
    results: list[tuple[Source, Path]],
    out_dir: Path,
    split: str = "all",
    with_video: bool = False,
    frame_rate: float | None = None,
) -> Iterator[Path]:
    """The same for each source's result file. All are checked before the first is mended."""
    _check_rate(frame_rate)
    for source, path in results:
        read_own_results(source, path, split)
    for source, path in results:
        rows = read_own_results(source, path, split)
        frames = mended_results(reader, mender, source, path, rows, split, with_video, frame_rate)
        yield from _write(frames, source, out_dir, rows.has_classes, with_video, frame_rate)


def _check_rate(frame_rate: float | None) -> None:
    if frame_rate is not None:
        require_range("frame_rate", frame_rate, MIN_FRAME_RATE)


def _write(
    frames: Iterable[tuple[Frame, Tracks]],
    source: Source,
    out_dir: Path,
    has_classes: bool,
    with_video: bool,
    frame_rate: float | None,
) -> list[Path]:
    text, video = result_paths(source, out_dir, with_video)
    with ExitStack() as stack:
        write_rows = stack.enter_context(writing_results(text))
        if video is not None:
            draw = stack.enter_context(writing_overlay(video, frame_rate or source.footage.frame_rate))
        for frame, tracks in frames:
            classes = tracks.labels + 1 if has_classes else None
            write_rows(frame.number, tracks.ids, tracks.boxes, tracks.scores, classes)
            if video is not None:
                draw(frame, tracks)
    return [each for each in (text, video) if each is not None]
