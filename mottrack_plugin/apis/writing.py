"""Handing one video's tracks to its result files."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..formats.atomic import replacing
from ..formats.frames import Frame
from ..formats.result_files import OVERLAY
from ..formats.track_writers import WRITERS, Legend
from ..structures import Tracks
from ..visualization.overlay_video import writing_overlay


def write_results(
    frames: Iterable[tuple[Frame, Tracks]],
    paths: list[Path],
    legend: Legend,
    frame_rate: float,
    is_live: bool = False,
) -> None:
    """A live source's files grow in place. Any other appears only when it is whole."""
    with ExitStack() as stack:
        writers, draw = [], None
        for path in paths:
            if path.suffix == OVERLAY:
                draw = stack.enter_context(writing_overlay(path, frame_rate))
            else:
                target = path if is_live else stack.enter_context(replacing(path, keep_interrupted=True))
                writers.append(stack.enter_context(WRITERS[path.suffix](target, legend)))
        for frame, tracks in frames:
            for write in writers:
                write(tracks)
            if draw is not None:
                draw(frame, replace(tracks, class_names=legend.names if legend.shows_names else {}))
