"""Box geometry."""

from collections.abc import Callable

import numpy as np

from ..errors import InputError

Pairs = tuple[np.ndarray, np.ndarray]  # Rows of one set of boxes, and of another.
NO_PAIRS: Pairs = (np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))
# Scoring a pair takes about 250 bytes, so one frame stays near a gigabyte.
MAX_PAIRS = 4_000_000
_PAIRS_AT_ONCE = 500_000
# From corners to centre and size, and back. A product is several times as quick as slicing out columns.
TO_CENTER_AND_SIZE = np.array([[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]])
TO_CORNERS = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])
_TO_CENTER = TO_CENTER_AND_SIZE[:, :2].copy()


def require_few_pairs(count: int) -> None:
    if count > MAX_PAIRS:
        raise InputError(
            f"one frame has more than {MAX_PAIRS:,} pairs of boxes to compare. The likely cause is a "
            "detector without non-maximum suppression (NMS); apply that, or leave out its weak boxes. "
            "For thousands of separate objects, use the motion tracker"
        )


def require_few_overlaps(boxes: np.ndarray) -> None:
    if len(boxes) ** 2 > MAX_PAIRS:
        touching_pairs(boxes, boxes)


def is_usable(boxes: np.ndarray, image_size: tuple[int, int] | None) -> np.ndarray:
    """Which boxes have finite numbers, a positive area and some part in the image, (N,)."""
    left, top, right, bottom = boxes.T
    is_sound = (right > left) & (bottom > top)
    if not (is_finite := np.isfinite(boxes)).all():
        is_sound &= is_finite.all(axis=1)
    if image_size is not None:
        is_sound &= (right > 0) & (bottom > 0) & (left < image_size[0]) & (top < image_size[1])
    return is_sound


def box_sizes(boxes: np.ndarray) -> np.ndarray:
    """Width and height, (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def box_centers(boxes: np.ndarray) -> np.ndarray:
    return boxes.dot(_TO_CENTER)


def pairwise_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of (M, 4) with (N, 4): (M, N). A box without area overlaps nothing."""
    overlap = np.ones((len(first), len(second)))
    for low, high in ((0, 2), (1, 3)):
        extent = np.minimum(first[:, high, None], second[:, high]) - np.maximum(
            first[:, low, None], second[:, low]
        )
        overlap *= np.maximum(extent, 0)
    union = box_areas(first)[:, None] + box_areas(second) - overlap
    return np.divide(overlap, union, out=np.zeros_like(overlap), where=overlap > 0)


def box_areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each row of ``first`` shares with the same row of ``second``."""
    low, high = np.maximum(first, second), np.minimum(first, second)
    return np.maximum(high[:, 2] - low[:, 0], 0) * np.maximum(high[:, 3] - low[:, 1], 0)


def paired_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The IoU of each row of ``first`` with the same row of ``second``."""
    shared = intersections(first, second)
    return shared / (box_areas(first) + box_areas(second) - shared)


def nearby_pairs(centers: np.ndarray, reach: np.ndarray, points: np.ndarray) -> Pairs:
    """Which ``points`` (N, 2) lie within ``reach`` (M, 2) of which ``centers`` (M, 2): rising rows, and
    columns. One sweep along x, so a crowd needs no table of all pairs."""
    order = points[:, 0].argsort(kind="stable")
    x, y = points.T.take(order, axis=1)
    starts = x.searchsorted(centers[:, 0] - reach[:, 0])
    counts = x.searchsorted(centers[:, 0] + reach[:, 0], side="right") - starts
    ends = counts.cumsum()
    total = ends[-1] if len(ends) else 0
    if total > _PAIRS_AT_ONCE and len(centers) > 1:
        return _in_halves(len(centers), lambda part: nearby_pairs(centers[part], reach[part], points))
    places = np.arange(total) + (starts + counts - ends).repeat(counts)
    near = np.flatnonzero(np.abs(y.take(places) - centers[:, 1].repeat(counts)) <= reach[:, 1].repeat(counts))
    return ends.searchsorted(near, side="right"), order.take(places.take(near))


def touching_pairs(first: np.ndarray, second: np.ndarray) -> Pairs:
    """The rising rows of ``first``, and the rows of ``second``, of all pairs of boxes that overlap."""
    if len(first) * len(second) > _PAIRS_AT_ONCE and len(first) > 1:
        return _in_halves(len(first), lambda part: touching_pairs(first[part], second))
    is_touching = (first[:, 0, None] < second[:, 2]) & (second[:, 0] < first[:, 2, None])
    is_touching &= (first[:, 1, None] < second[:, 3]) & (second[:, 1] < first[:, 3, None])
    return np.divmod(np.flatnonzero(is_touching), max(len(second), 1))


def overlapping_pairs(boxes: np.ndarray) -> Pairs:
    """Both rows of each pair of these boxes that overlap, listed once. One sweep along x finds them."""
    order = boxes[:, 0].argsort(kind="stable")
    left, top, right, bottom = boxes.T.take(order, axis=1)
    counts = np.maximum(left.searchsorted(right) - np.arange(1, len(boxes) + 1), 0)
    if counts.sum() > MAX_PAIRS:
        first, second = touching_pairs(boxes, boxes)
        return first[first < second], second[first < second]
    first = np.arange(len(boxes)).repeat(counts)
    second = np.arange(1, len(first) + 1) + first - (counts.cumsum() - counts).repeat(counts)
    touching = np.flatnonzero(
        (top.take(second) < bottom.take(first)) & (top.take(first) < bottom.take(second))
    )
    return order.take(first.take(touching)), order.take(second.take(touching))


def highest(owners: np.ndarray, values: np.ndarray, count: int, at_least: float = 0) -> np.ndarray:
    """For each of ``count`` owners, the highest of its ``values``."""
    best = np.empty(count, values.dtype)
    best.fill(at_least)
    np.maximum.at(best, owners, values)
    return best


def covered_shares(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each box, the largest share of it that one of the others covers."""
    first, second = touching_pairs(boxes, others)
    return highest(
        first, intersections(boxes.take(first, axis=0), others.take(second, axis=0)), len(boxes)
    ) / box_areas(boxes)


def _in_halves(count: int, find: Callable[[slice], Pairs]) -> Pairs:
    """Memory then follows the pairs that are found, and too many are refused before all are listed."""
    (rows, columns), (later_rows, later_columns) = find(slice(count // 2)), find(slice(count // 2, None))
    require_few_pairs(len(rows) + len(later_rows))
    return np.concatenate([rows, later_rows + count // 2]), np.concatenate([columns, later_columns])
