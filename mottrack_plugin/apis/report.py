"""From ground truth and results to the error report."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..evaluation.events import Switch, trace
from ..evaluation.files import compare_file, count, find_results
from ..evaluation.official import summarize
from ..formats.atomic import replacing
from ..formats.images import read_image
from ..formats.sequence import Sequence
from ..visualization.report import Chapter, crop_of, render_report

# About 7 KB each, which keeps a very poor tracker's page openable.
MAX_ILLUSTRATED_SWITCHES = 2000


def write_report(
    truth: Path,
    results: Path,
    out: Path,
    split: str = "all",
    benchmark: str | None = None,
    labelled_frames: bool = False,
) -> dict[str, Any]:
    """Write the page, and return the scores that it shows."""
    files, missing = find_results(truth, results)
    counts, chapters, room = {}, [], MAX_ILLUSTRATED_SWITCHES
    for sequence, path in tqdm(files.items(), desc="report", unit="sequence", delay=2):
        classes = compare_file(sequence, path, split, benchmark, labelled_frames)
        counts[sequence.name] = count(classes)
        for name, comparison in classes.items():
            if not len(comparison.truth):
                continue
            timelines, switches = trace(comparison)
            crops = _crops(sequence, switches[: max(room, 0)])
            room -= len(switches) if crops else 0
            title = f"{sequence.name}: {name}" if len(classes) > 1 else sequence.name
            frames = (int(comparison.frames[0]), int(comparison.frames[-1]))
            chapters.append(Chapter(title, frames, timelines, switches, crops))
    summary = summarize(counts) | {"missing": missing}
    with replacing(out) as partial:
        partial.write_text(render_report(results.resolve().name, summary, chapters), encoding="utf-8")
    return summary


def _crops(sequence: Sequence, switches: list[Switch]) -> dict[tuple[int, int], str]:
    wanted = defaultdict(list)
    for switch in switches:
        for sighting in (switch.before, switch.after):
            wanted[sighting.frame].append((switch.identity, sighting))
    crops: dict[tuple[int, int], str] = {}
    for frame in wanted.keys() & sequence.images.keys():
        image = read_image(sequence.images[frame])
        crops |= {(identity, frame): crop_of(image, sighting) for identity, sighting in wanted[frame]}
    return crops
