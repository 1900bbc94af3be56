"""Signs that results and ground truth cover different frames, which would pass as a very bad tracker."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.mot_text import Rows
from ..formats.sequence import split_frames
from .placement import find_close

logger = logging.getLogger(__name__)

# Fewer steps between labelled frames than this show no pattern.
_MIN_STEPS = 4
# Labels have a stride if this share of the steps are equal. The rest allows for frames without objects.
_REGULAR_SHARE = 0.75
# So many objects do not vanish from a scene in the same frame, while their tracks go on for so many frames.
_MIN_OBJECTS, _MIN_OUTLASTING = 3, 10
# An object is in view for more frames in a row than this.
_BRIEF_RUN = 3


def check_half(truth: Rows, results: Rows, path: Path, split: str, length: int) -> bool:
    """Tell if the results hold one half, and ``split`` names other frames. False if they are renumbered."""
    if not len(results):
        return True
    train, val = split_frames("train-half", length), split_frames("val-half", length)
    first, last = results.frames[[0, -1]]
    if last < val.start and _is_renumbered(truth, results, val, if_unsure=split == "val-half"):
        cause = (
            f"{path}: ends at frame {last}, and seems to hold val-half numbered from 1, not from "
            f"{val.start}. Results must keep the sequence's own frame numbers"
        )
        if split == "val-half":
            raise InputError(f"{cause}. If it holds train-half, give --split train-half")
        logger.warning("%s; then give --split val-half", cause)
        return False
    name, half, other = ("train-half", train, val) if last < val.start else ("val-half", val, train)
    # FairMOT's val-half starts one frame before ours.
    if name == split or first < half.start - 1:
        return True
    labelled = np.unique(truth.frames)
    fills_half = 2 * _within(labelled, range(first, last + 1)) >= _within(labelled, half)
    if split != "all" or (fills_half and _within(labelled, other)):
        logger.warning(
            f"{path}: has only frames {first} to {last} of {length}, so the objects in the other half "
            f"count as missed. If it holds {name}, give --split {name}"
        )
    return True


def _within(numbers: np.ndarray, frames: range) -> int:
    return int(np.ptp(numbers.searchsorted([frames.start, frames.stop])))


def _is_renumbered(truth: Rows, results: Rows, val: range, if_unsure: bool) -> bool:
    """Whether the boxes fit the second half better than the frames that they name."""
    moved = replace(results, frames=results.frames + val.start - 1)
    fit, moved_fit = (len(find_close(truth, each)) for each in (results, moved))
    if results.frames[-1] > len(val):
        return moved_fit > 2 * fit
    return moved_fit >= fit if if_unsure else moved_fit > fit


@dataclass(frozen=True)
class LabelGaps:
    """Why frames without rows seem unlabelled. ``is_sure`` if no scene that is just empty looks like that."""

    cause: str
    is_sure: bool = False


def find_label_gaps(truth: Rows, results: Rows) -> LabelGaps | None:
    """Tell frames that nobody labelled from those of a scene that is empty for a while.

    ``truth`` is the whole sequence's, as one half of it may be too short to show the pattern.
    """
    labelled = np.unique(truth.frames)
    if not len(labelled) or np.isin(results.frames, labelled).all():
        return None
    steps = np.diff(labelled)
    if len(steps) >= _MIN_STEPS:
        stride = int(np.sort(steps)[len(steps) // 2])
        if stride > 1 and (steps == stride).mean() >= _REGULAR_SHARE:
            return LabelGaps(f"has labels on only one frame in {stride}", is_sure=True)
    if _is_mostly_skipped(truth, labelled) or _are_snapshots(truth, results, labelled):
        first, last = min(labelled[0], results.frames[0]), max(labelled[-1], results.frames[-1])
        return LabelGaps(f"has labels on only {len(labelled)} of the frames {first} to {last}")
    for word, direction in (("after", 1), ("before", -1)):
        frame = _abrupt_end(truth, results, labelled, direction)
        if frame is not None:
            return LabelGaps(f"has no labels just {word} frame {frame}, where the scene is still full")
    return None


def _is_mostly_skipped(truth: Rows, labelled: np.ndarray) -> bool:
    """Whether most frames lie in gaps with the same object on both sides, and in more than one or two."""
    objects = truth[truth.ids >= 0]
    order = np.lexsort((objects.frames, objects.ids))
    places = labelled.searchsorted(objects.frames[order])
    goes_on = (np.diff(objects.ids[order]) == 0) & (np.diff(places) == 1)
    skipped = np.diff(labelled)[np.unique(places[:-1][goes_on])] - 1
    return bool(np.count_nonzero(skipped) > 2 and skipped.sum() >= len(labelled))


def _are_snapshots(truth: Rows, results: Rows, labelled: np.ndarray) -> bool:
    """Whether the labels cover moments too brief for a visit, and their objects are tracked far longer."""
    runs = np.split(labelled, np.flatnonzero(np.diff(labelled) > 1) + 1)
    if np.median([len(run) for run in runs]) > _BRIEF_RUN:
        return False
    tracked = results.frames[np.isin(results.ids, results.ids[find_close(results, truth)])]
    is_labelled = np.isin(np.unique(tracked), labelled)
    return bool((~is_labelled).sum() >= max(is_labelled.sum(), _MIN_OUTLASTING))


def _abrupt_end(truth: Rows, results: Rows, labelled: np.ndarray, direction: int) -> int | None:
    """A frame beyond which several objects' labels stop at once, while most of the tracks go on."""
    ordered = labelled[::direction]
    for frame in ordered[np.abs(np.diff(ordered, append=np.inf)) > _MIN_OUTLASTING].tolist():
        objects = int(np.count_nonzero(truth.at(frame).scores))
        beyond = results.at(frame + direction * _MIN_OUTLASTING)
        tracks = len(np.intersect1d(results.at(frame).ids, beyond.ids))
        if min(objects, tracks) >= _MIN_OBJECTS and 2 * tracks > objects:
            return frame
    return None
