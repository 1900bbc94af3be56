"""Box geometry."""

import numpy as np


def box_sizes(boxes: np.ndarray) -> np.ndarray:
    """Width and height, (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def box_centers(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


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
    width = np.minimum(first[:, 2], second[:, 2]) - np.maximum(first[:, 0], second[:, 0])
    height = np.minimum(first[:, 3], second[:, 3]) - np.maximum(first[:, 1], second[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def paired_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The IoU of each row of ``first`` with the same row of ``second``."""
    shared = intersections(first, second)
    return shared / (box_areas(first) + box_areas(second) - shared)


def nearby_pairs(centers: np.ndarray, reach: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which ``points`` (N, 2) lie within ``reach`` (M, 2) of which ``centers`` (M, 2): rising rows, and
    columns. One sweep along x, so a crowd needs no table of all pairs."""
    order = np.argsort(points[:, 0], kind="stable")
    x, y = points[order, 0], points[order, 1]
    starts = x.searchsorted(centers[:, 0] - reach[:, 0])
    counts = x.searchsorted(centers[:, 0] + reach[:, 0], side="right") - starts
    ends = counts.cumsum()
    places = np.arange(counts.sum()) + (starts + counts - ends).repeat(counts)
    near = np.flatnonzero(np.abs(y.take(places) - centers[:, 1].repeat(counts)) <= reach[:, 1].repeat(counts))
    return ends.searchsorted(near, side="right"), order.take(places.take(near))


def touching_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns that include all pairs of boxes that overlap."""
    reach = (box_sizes(first) + box_sizes(second).max(axis=0, initial=0)) / 2
    return nearby_pairs(box_centers(first), reach, box_centers(second))
