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
    union = box_sizes(first).prod(axis=1)[:, None] + box_sizes(second).prod(axis=1) - overlap
    return np.divide(overlap, union, out=np.zeros_like(overlap), where=overlap > 0)
