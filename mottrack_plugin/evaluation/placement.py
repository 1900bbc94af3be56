"""Signs that results and ground truth write their boxes differently, which would pass as a very bad tracker.

The image's size cannot show centres of unclipped boxes, or a smaller resolution. The other file can.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.box_checks import FEWEST_BOXES, NAME_THE_COLUMNS, are_fractions
from ..formats.mot_text import Rows
from ..structures.overlaps import TooManyOverlaps, find_overlaps
from .counts import MATCH_IOU

logger = logging.getLogger(__name__)

# Frames are checked at even steps, up to about this many boxes, so that the check costs next to nothing.
_SAMPLE = 2000
# Shares of boxes with a match: even a weak tracker has the first, and another reading must reach the second.
_HARDLY_ANY, _MANY = 0.05, 0.4
# In a crowd a misplaced box often lands on a neighbour, so another reading must do this many times better.
_CLEARLY_BETTER = 2

# What a file's four values may really be: the header that says so, and the true boxes from the misread ones.
_READINGS: dict[str, tuple[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]] = {
    "x and y are the centres": ("cx,cy,w,h", lambda xy, wh: np.hstack([xy - wh / 2, xy + wh / 2])),
    "the values are corners x1, y1, x2, y2": ("x1,y1,x2,y2", lambda xy, wh: np.hstack([xy, wh])),
}


def check_placement(truth: Rows, results: Rows, truth_path: Path, results_path: Path) -> None:
    """Refuse a file whose boxes match the other's only in another form, and tell if they never do."""
    truth, results = _sample(truth, results)
    if min(len(truth), len(results)) < FEWEST_BOXES:
        return
    fit = _share_matched(truth, results)
    if fit * _CLEARLY_BETTER >= 1:
        return
    for rows, other, path in ((results, truth, results_path), (truth, results, truth_path)):
        if cause := _find_better_reading(rows, other, fit):
            origin = ". If it was tracked from a file of detections, mend that one" * (rows is results)
            message = f"{path}: {cause}{origin}"
            # Boxes that all have one size may just as well be off by a constant.
            if are_fractions(rows.boxes) or np.ptp(rows.boxes[:, 2:] - rows.boxes[:, :2], axis=0).max() > 1:
                raise InputError(message)
            logger.warning(message)
            return
    if fit < _HARDLY_ANY:
        logger.warning(
            "%s: hardly any box lies on one of %s. Are they from another resolution or another video?",
            results_path,
            truth_path,
        )


def find_close(first: Rows, second: Rows) -> np.ndarray:
    """The rows of ``first`` that have a match in ``second``."""
    pairs = find_overlaps(first, second)
    return np.unique(pairs.rows[pairs.iou >= MATCH_IOU])


def _sample(truth: Rows, results: Rows) -> tuple[Rows, Rows]:
    frames = np.intersect1d(truth.frames, results.frames)
    most = max(np.isin(each.frames, frames).sum() for each in (truth, results))
    frames = frames[:: most // _SAMPLE + 1]
    return truth[np.isin(truth.frames, frames)], results[np.isin(results.frames, frames)]


def _share_matched(first: Rows, second: Rows) -> float:
    """Of the file with fewer boxes, as misses and false positives say nothing about the form."""
    fewer, more = sorted((first, second), key=len)
    try:
        return len(find_close(fewer, more)) / len(fewer)
    except TooManyOverlaps:
        return 0.0


def _find_better_reading(rows: Rows, other: Rows, fit: float) -> str | None:
    if are_fractions(rows.boxes) and not are_fractions(other.boxes):
        return "the boxes seem to be fractions of the image, in 0..1; multiply them by its size"
    if rows.names_the_corner:
        return None
    points, sizes = rows.boxes[:, :2], rows.boxes[:, 2:] - rows.boxes[:, :2]
    for meaning, (names, to_boxes) in _READINGS.items():
        better = _share_matched(replace(rows, boxes=to_boxes(points, sizes)), other)
        if better >= max(_MANY, _CLEARLY_BETTER * fit):
            cause = f"{fit:.0%} of the boxes match the other file's, but {better:.0%} do if {meaning}"
            return f"{cause}. {NAME_THE_COLUMNS.format(names)}"
    return None
