"""Running trackers on stored detections and features, so that only the association is paid for again."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..errors import InputError
from ..evaluation.files import compare_file, count, write_tracks
from ..evaluation.official import summarize
from ..formats.images import read_image
from ..formats.sequence import Sequence
from ..formats.sources import Source
from ..pipeline import Pipeline
from ..structures import Detections, Tracks
from .frame_loop import Feeding, frames_for
from .tracker import Tracker


@dataclass(frozen=True)
class Clip:
    """A sequence's frames by number, as ``Tracker.prepare`` left them."""

    sequence: Sequence
    frames: dict[int, Detections]


def record(tracker: Tracker, source: Source, split: str) -> Clip:
    sequence = source.footage
    if not isinstance(sequence, Sequence) or not sequence.has_ground_truth():
        raise InputError(f"{source.name}: has no ground truth")
    recorded = {}
    for frame, rows in frames_for(
        tracker, source, source.read_detections(), Feeding(split, title=source.name)
    ):
        # A whole video's images would not fit in memory.
        recorded[frame.number] = replace(tracker.prepare(frame.image, rows, time=frame.time), image=None)
    if not recorded:
        raise InputError(f"{source.name}: no frames in split {split!r}")
    return Clip(sequence, recorded)


def replay(pipeline: Pipeline, clips: Iterable[Clip]) -> dict[str, Any]:
    """The scores as ``mottrack eval`` gives them, and under ``"seconds"`` the time in ``update``."""
    seconds, outputs = 0.0, []
    for clip in clips:
        pipeline.reset(clip.sequence.frame_rate)
        tracker, output = pipeline.tracker, []
        for number, found in clip.frames.items():
            if pipeline.keeps_image:
                found = replace(found, image=read_image(clip.sequence.images[number]))
            start = time.perf_counter()
            output.append(tracker.update(found))
            seconds += time.perf_counter() - start
        settled = [tracks for tracks in output + tracker.flush() if tracks.frame > 0]
        outputs.append((clip.sequence, dict(zip(clip.frames, settled, strict=True))))
    return score_tracks(outputs) | {"seconds": seconds}


def score_tracks(outputs: Iterable[tuple[Sequence, dict[int, Tracks]]]) -> dict[str, Any]:
    """Scores each sequence's tracks by frame number, through a file. ``"counts"`` can be pooled anew."""
    counts = {}
    with TemporaryDirectory() as folder:
        path = Path(folder) / "tracks.txt"
        for sequence, frames in outputs:
            write_tracks(path, sequence, frames)
            counts[sequence.name] = count(compare_file(sequence, path, range(min(frames), max(frames) + 1)))
    return summarize(counts) | {"counts": counts}
