"""Tracking videos and sequences into result files."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from ..errors import require_range
from ..formats.mot_text import writing_results
from ..formats.source_names import result_paths
from ..formats.sources import Source
from ..tracking.clock import MIN_FRAME_RATE
from ..visualization.overlay_video import writing_overlay
from .frame_loop import tracked_frames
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
    if frame_rate is not None:
        require_range("frame_rate", frame_rate, MIN_FRAME_RATE)
    for source in sources:
        text, video = result_paths(source, out_dir, with_video)
        _track_source(tracker, source, split, frame_rate, text, video)
        if tracker.dropped:
            logger.warning(
                "%s: dropped %d detections with no area, no finite value or no part in the image",
                source.detections_path or source.name,
                tracker.dropped,
            )
        yield from filter(None, (text, video))


def _track_source(
    tracker: Tracker, source: Source, split: str, frame_rate: float | None, text: Path, video: Path | None
) -> None:
    detections = source.read_detections()
    has_classes = tracker.num_classes > 1 if detections is None else detections.has_classes
    with ExitStack() as stack:
        write_rows = stack.enter_context(writing_results(text))
        if video is not None:
            draw = stack.enter_context(writing_overlay(video, frame_rate or source.footage.frame_rate))
        for frame, tracks in tracked_frames(
            tracker, source, detections, split, video is not None, frame_rate
        ):
            write_rows(
                frame.number,
                tracks.ids,
                tracks.boxes,
                tracks.scores,
                tracks.labels + 1 if has_classes else None,
            )
            if video is not None:
                draw(frame, tracks)
