"""Scoring result files against sequence folders."""

import logging
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..formats.finding import find_sequences, one_copy_each, video_name
from ..formats.mot_text import MAX_FRAMES, Rows, writing_results
from ..formats.sequence import Sequence, split_frames
from ..structures import Tracks
from ..structures.overlaps import TooManyOverlaps
from .classes import class_rules
from .counts import Comparison, Counts
from .frames import check_half, find_label_gaps
from .official import summarize
from .placement import check_placement

logger = logging.getLogger(__name__)


def score_folder(
    truth: Path,
    results: Path,
    split: str = "all",
    benchmark: str | None = None,
    labelled_frames: bool = False,
) -> dict[str, Any]:
    """Score the sequences under ``truth`` that have a file in ``results``; ``"missing"`` names the others."""
    files, missing = find_results(truth, results)
    counts = {
        each.name: count(compare_file(each, path, split, benchmark, labelled_frames))
        for each, path in files.items()
    }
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
    sequence: Sequence,
    path: Path,
    split: str | range,
    benchmark: str | None = None,
    labelled_frames: bool = False,
) -> dict[str, Comparison]:
    """One result file against the ground truth, class by class.

    Args:
        split: A split's name, or the frames that we have just tracked ourselves, as tuning and validation
            do over and over. Those get each warning once, and where only every n-th frame has labels,
            are scored on these.
        labelled_frames: Score only the frames on which the ground truth has a row.
    """
    warn = _warn_once if isinstance(split, range) else logger.warning
    rules = class_rules(sequence, benchmark)
    truth = rules.check_truth(sequence.read_ground_truth(benchmark), sequence.ground_truth_path, warn)
    results = sequence.read_results(path)
    results = rules.check_results(results, truth, path)
    try:
        if isinstance(split, range):
            frames = split
        else:
            length = sequence.length or int(truth.frames.max(initial=0))
            frames = _frames_of(split, length, is_length_known=sequence.length is not None)
            if check_half(truth[rules.is_scored(truth)], results, path, split, length):
                check_placement(truth, results, sequence.ground_truth_path, path)
        results = results.between(frames.start, frames.stop - 1)
        if labelled_frames or _must_skip_gaps(sequence, truth, results, isinstance(split, range)):
            results = results[np.isin(results.frames, truth.frames)]
        return rules.compare(truth.between(frames.start, frames.stop - 1), results)
    except TooManyOverlaps as error:
        raise InputError(f"{path}: {error}") from error


def _frames_of(split: str, length: int, is_length_known: bool) -> range:
    frames = split_frames(split, length)
    return frames if is_length_known or split == "train-half" else range(frames.start, MAX_FRAMES + 1)


@lru_cache
def _warn_once(message: str) -> None:
    logger.warning(message)


def _must_skip_gaps(sequence: Sequence, truth: Rows, results: Rows, is_own_run: bool) -> bool:
    gaps = find_label_gaps(truth, results)
    if gaps is None:
        return False
    cause = f"{sequence.ground_truth_path}: {gaps.cause}"
    if is_own_run and gaps.is_sure:
        _warn_once(f"{cause}, so only the labelled frames are scored")
        return True
    message = (
        f"{cause}, and every result on a frame without labels counts as a false positive. "
        "To score the labelled frames alone, give --labelled-frames"
    )
    if gaps.is_sure:
        raise InputError(message)
    if is_own_run:
        _warn_once(f"{message} to mottrack eval, or labelled_frames=True to TrackingMetric")
    else:
        logger.warning(message)
    return False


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
