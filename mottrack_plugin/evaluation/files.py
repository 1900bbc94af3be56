"""Scoring result files against sequence folders."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..association.records import Tracks
from ..errors import InputError, require_choice
from ..formats.finding import find_sequences, one_copy_each, video_name
from ..formats.mot_text import MAX_FRAMES, Rows, read_results, writing_results
from ..formats.sequence import BENCHMARKS, Sequence, split_frames
from .official import Comparison, Counts, compare, summarize

logger = logging.getLogger(__name__)


def score_folder(
    truth: Path, results: Path, split: str = "all", benchmark: str | None = None
) -> dict[str, Any]:
    """Score the sequences under ``truth`` that have a file in ``results``; ``"missing"`` names the others."""
    files, missing = find_results(truth, results)
    counts = {each.name: count(compare_file(each, path, split, benchmark)) for each, path in files.items()}
    return summarize(counts) | {"missing": missing}


def find_results(truth: Path, results: Path) -> tuple[dict[Sequence, Path], list[str]]:
    """Each sequence's result file, and the names of the videos that have none."""
    sequences = find_sequences(truth)
    files = _pair_files(sequences, results)
    scored = {video_name(each.name) for each in files}
    return files, [each.name for each in one_copy_each(sequences) if video_name(each.name) not in scored]


def write_tracks(path: Path, sequence: Sequence, frames: Mapping[int, Tracks]) -> None:
    """Tracks by frame number as a result file, with classes if the sequence or the tracks have several."""
    has_classes = len(sequence.class_names or ()) > 1 or any(each.labels.any() for each in frames.values())
    with writing_results(path) as write:
        for number, tracks in frames.items():
            write(number, tracks.ids, tracks.boxes, tracks.scores, tracks.labels + 1 if has_classes else None)


def count(classes: Mapping[str, Comparison]) -> dict[str, Counts]:
    return {name: comparison.counts() for name, comparison in classes.items()}


def compare_file(
    sequence: Sequence, path: Path, split: str | range, benchmark: str | None = None
) -> dict[str, Comparison]:
    """One result file against the ground truth, over a split or a range of frames, class by class."""
    truth, results = sequence.read_ground_truth(), read_results(path, sequence.length or MAX_FRAMES)
    frames = split if isinstance(split, range) else _frames_of(split, sequence, truth)
    if (truth.ids[truth.scores != 0] < 0).any():
        raise InputError(f"{sequence.ground_truth_path}: has boxes with id -1; scoring needs every identity")
    _check_numbering(results, path, frames)
    span = (frames.start, frames.stop - 1)
    names = sequence.class_names or ("pedestrian",)
    if results.classes.max(initial=1) > len(names):
        raise InputError(
            f"{path}: column 8 has class {results.classes.max()}, but the ground truth has only "
            f"{', '.join(names)}. Name your own classes in gt/labels.txt, one on each line"
        )
    if sequence.class_names is None:
        return {names[0]: compare(truth.between(*span), results.between(*span), _rules(sequence, benchmark))}
    if not results.has_classes and len(results) and len(truth):
        results = _of_the_only_class(results, truth, path)
    truth, results = truth.between(*span), results.between(*span)
    return {
        name: compare(_only(number, truth), _only(number, results), "MOT15")
        for number, name in enumerate(names, start=1)
    }


def _frames_of(split: str, sequence: Sequence, truth: Rows) -> range:
    frames = split_frames(split, sequence.length or int(truth.frames.max(initial=0)))
    is_open_ended = sequence.length is None and split != "train-half"
    return range(frames.start, MAX_FRAMES + 1) if is_open_ended else frames


def _of_the_only_class(results: Rows, truth: Rows, path: Path) -> Rows:
    if (truth.classes != truth.classes[0]).any():
        raise InputError(f"{path}: column 8 holds no classes, but the ground truth has several")
    return replace(results, classes=np.full(len(results), truth.classes[0]))


def _only(number: int, rows: Rows) -> Rows:
    """One of the user's own classes, as the class that the kit scores. MOT15's rules have no distractors."""
    chosen = rows[rows.classes == number]
    return replace(chosen, classes=np.ones_like(chosen.classes))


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


def _rules(sequence: Sequence, benchmark: str | None) -> str:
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
