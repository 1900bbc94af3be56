"""The pairs of boxes that overlap in a sequence, found without a table of all pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from ..errors import InputError
from .boxes import box_areas, intersections, paired_iou

EPSILON = np.finfo(float).eps
# A sequence may have the larger of these two numbers of pairs. Real crowds have a few for each box.
MAX_PAIRS = 5_000_000
MAX_PAIRS_PER_BOX = 50
# Candidate pairs that are looked at in one step. So few stay in the processor's cache.
_BATCH = 2**16


class Rows(Protocol):
    """Boxes, and the frame of each."""

    @property
    def frames(self) -> np.ndarray: ...
    @property
    def boxes(self) -> np.ndarray: ...
    def __len__(self) -> int: ...


class TooManyOverlaps(InputError):
    """The message gives the limit and the likely cause, but cannot name the file."""


@dataclass(frozen=True)
class Overlaps:
    """Pairs of a row of one file and a row of another, ordered by both, and so by frame."""

    rows: np.ndarray
    columns: np.ndarray
    iou: np.ndarray

    def __len__(self) -> int:
        return len(self.iou)

    def __getitem__(self, index: np.ndarray | slice) -> "Overlaps":
        return Overlaps(self.rows[index], self.columns[index], self.iou[index])

    def among(self, kept_rows: np.ndarray, kept_columns: np.ndarray) -> "Overlaps":
        """The pairs that two masks leave, numbered as the rows that they leave."""
        pairs = self[kept_rows[self.rows] & kept_columns[self.columns]]
        rows, columns = (mask.cumsum(dtype=np.int32) - 1 for mask in (kept_rows, kept_columns))
        return Overlaps(rows[pairs.rows], columns[pairs.columns], pairs.iou)


def find_overlaps(first: Rows, second: Rows) -> Overlaps:
    """Every box of ``first`` with every box of ``second`` that it overlaps in its frame."""
    limit = max(MAX_PAIRS, MAX_PAIRS_PER_BOX * (len(first) + len(second)))
    keys, ious, total = [np.zeros(0, dtype=np.int64)], [np.zeros(0)], 0
    for rows, columns in _overlapping_pairs(first, second):
        total += len(rows)
        if total > limit:
            raise TooManyOverlaps(
                f"more than {limit:,} pairs of boxes overlap, which is the limit for files of this size. "
                "The likely cause is a detector without non-maximum suppression (NMS), "
                "or corners in the columns for width and height"
            )
        keys.append(rows * len(second) + columns)
        ious.append(paired_iou(first.boxes.take(rows, axis=0), second.boxes.take(columns, axis=0)))
    key, iou = np.concatenate(keys), np.concatenate(ious)
    del keys, ious
    iou = iou[key.argsort()]
    key.sort()
    rows, columns = np.divmod(key, max(len(second), 1))
    return Overlaps(rows.astype(np.int32), columns.astype(np.int32), iou)


def is_covered(rows: Rows, regions: Rows, share: float) -> np.ndarray:
    """Which boxes have at least that share of their area inside their frame's regions, taken together."""
    pairs = find_overlaps(rows, regions)
    needed = share * box_areas(rows.boxes)
    inside = intersections(rows.boxes[pairs.rows], regions.boxes[pairs.columns])
    covered = np.zeros(len(rows), dtype=bool)
    covered[pairs.rows[inside >= needed[pairs.rows]]] = True
    # The sum counts twice what lies in two regions, so it only tells which boxes need a closer look.
    total = np.bincount(pairs.rows, inside, minlength=len(rows))
    undecided = np.flatnonzero(~covered & (total >= needed) & (total > 0))
    for row, start, stop in zip(undecided, *pairs.rows.searchsorted([undecided, undecided + 1]), strict=True):
        covered[row] = _area_inside(rows.boxes[row], regions.boxes[pairs.columns[start:stop]]) >= needed[row]
    return covered


def _area_inside(box: np.ndarray, regions: np.ndarray) -> float:
    """The regions' edges cut the box into cells, each of which is wholly inside or wholly outside."""
    corners = regions.reshape(-1, 2, 2).clip(box[:2], box[2:])
    x, y = np.unique(corners[..., 0]), np.unique(corners[..., 1])
    is_inside = np.zeros((len(y) - 1, len(x) - 1), dtype=bool)
    for across, down in zip(x.searchsorted(corners[..., 0]), y.searchsorted(corners[..., 1]), strict=True):
        is_inside[slice(*down), slice(*across)] = True
    return float(np.diff(y) @ is_inside @ np.diff(x))


def _overlapping_pairs(first: Rows, second: Rows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows and columns in batches. Of two boxes that overlap, one starts within the other's width."""
    one, other = _Sweep(first), _Sweep(second)
    yield from one.starts_within(other, with_equal=True)
    for columns, rows in other.starts_within(one, with_equal=False):
        yield rows, columns


class _Sweep:
    """The boxes that have an area, ordered by frame and then by their left edge."""

    def __init__(self, rows: Rows) -> None:
        usable = np.flatnonzero((rows.boxes[:, 2] > rows.boxes[:, 0]) & (box_areas(rows.boxes) > EPSILON))
        # NumPy orders complex numbers by their real part first, so one search covers all frames.
        lefts = rows.frames[usable] + 1j * rows.boxes[usable, 0]
        order = lefts.argsort(kind="stable")
        self.rows, self.lefts = usable[order], lefts[order]
        self.rights = rows.frames[self.rows] + 1j * rows.boxes[self.rows, 2]
        self.tops, self.bottoms = rows.boxes[self.rows, 1], rows.boxes[self.rows, 3]

    def starts_within(self, other: "_Sweep", with_equal: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Our rows, and those of the other's that overlap them and start further right."""
        starts = other.lefts.searchsorted(self.lefts, side="left" if with_equal else "right")
        counts = other.lefts.searchsorted(self.rights) - starts
        cuts = np.flatnonzero(np.diff(counts.cumsum() // _BATCH)) + 1
        for low, high in pairwise([0, *cuts, len(counts)]):
            count = counts[low:high]
            ours = np.arange(low, high).repeat(count)
            theirs = np.arange(len(ours)) + (starts[low:high] + count - count.cumsum()).repeat(count)
            meets = (other.tops[theirs] < self.bottoms[ours]) & (other.bottoms[theirs] > self.tops[ours])
            yield self.rows[ours[meets]], other.rows[theirs[meets]]
