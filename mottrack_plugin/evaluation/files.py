"""Scoring result files against sequence folders."""

import logging
from pathlib import Path
from typing import Any

from ..errors import InputError, require_choice
from ..formats.mot_text import MAX_FRAMES, Rows, read_results
from ..formats.sequence import BENCHMARKS, Sequence, find_sequences, one_copy_each, split_frames, video_name
from .official import Counts, count_sequence, summarize

logger = logging.getLogger(__name__)


def score_folder(
    truth: Path, results: Path, split: str = "all", benchmark: str | None = None
) -> dict[str, Any]:
    """Score the sequences under ``truth`` that have a file in ``results``; ``"missing"`` names the others."""
    sequences = find_sequences(truth)
    files = _pair_files(sequences, results)
    counts = {}
    for sequence, path in files.items():
        rows = sequence.read_ground_truth()
        frames = split_frames(split, sequence.length or int(rows.frames.max(initial=0)))
        is_open_ended = sequence.length is None and split != "train-half"
        last = MAX_FRAMES if is_open_ended else frames.stop - 1
        counts[sequence.name] = count_file(sequence, rows, path, range(frames.start, last + 1), benchmark)
    scored = {video_name(name) for name in counts}
    missing = [each.name for each in one_copy_each(sequences) if video_name(each.name) not in scored]
    return summarize(counts) | {"missing": missing}


def count_file(sequence: Sequence, truth: Rows, path: Path, frames: range, benchmark: str | None) -> Counts:
    """The counts for one result file over ``frames``."""
    results = read_results(path, sequence.length or MAX_FRAMES)
    if (results.classes > 1).any():
        raise InputError(f"{path}: column 8 has class {results.classes.max()}; only one class can be scored")
    if (truth.ids < 0).any():
        raise InputError(f"{sequence.ground_truth_path}: has boxes with id -1; scoring needs every identity")
    _check_numbering(results, path, frames)
    span = (frames.start, frames.stop - 1)
    return count_sequence(truth.between(*span), results.between(*span), _rules_for(sequence, benchmark))


def _check_numbering(results: Rows, path: Path, frames: range) -> None:
    """The two usual mix-ups with half splits would both pass as a very bad tracker."""
    if not len(results):
        return
    first, last = results.frames[[0, -1]]
    if last < frames.start:
        raise InputError(
            f"{path}: ends at frame {last}, before the split's first frame {frames.start}. "
            "Results must keep the sequence's own frame numbers"
        )
    if frames.start == 1 and first == split_frames("val-half", frames.stop - 1).start:
        logger.warning("%s starts at frame %d; if it holds val-half, add --split val-half", path, first)


def _rules_for(sequence: Sequence, benchmark: str | None) -> str:
    if benchmark is None:
        return "MOT20" if sequence.name.startswith("MOT20") else "MOT17"
    return require_choice("benchmark", benchmark, BENCHMARKS)


def _pair_files(sequences: list[Sequence], results: Path) -> dict[Sequence, Path]:
    if not results.exists():
        raise InputError(f"{results}: no such file or folder")
    if results.is_file() and len(sequences) == 1:
        return {sequences[0]: results}
    files = {
        path.stem: path for path in ([results] if results.is_file() else sorted(results.glob("[!.]*.txt")))
    }
    paired = {each: files[each.name] for each in sequences if each.name in files}
    # MOT17's copies share their ground truth, so a result under any of a video's names serves it.
    covered = {video_name(each.name) for each in paired}
    by_video = {video_name(stem): path for stem, path in files.items() if video_name(stem) not in covered}
    for sequence in one_copy_each(sequences):
        if video_name(sequence.name) in by_video:
            paired[sequence] = by_video[video_name(sequence.name)]
    if not paired:
        raise InputError(
            f"{results}: no result file is named after a sequence, such as {sequences[0].name}.txt"
        )
    return dict(sorted(paired.items(), key=lambda pair: pair[0].name))
