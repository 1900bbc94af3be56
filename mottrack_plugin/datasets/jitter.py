"""Making true boxes look like a detector's."""

import numpy as np

from ..structures.boxes import box_centers, box_sizes

# The errors of MOT17's DPM, FRCNN and SDP in x, y, width and height, as shares of the box's size.
DETECTOR_ERRORS = np.array(
    [[0.088, 0.046, 0.117, 0.088], [0.046, 0.034, 0.056, 0.054], [0.065, 0.052, 0.074, 0.067]]
)
_MIN_IOU = 0.5


def jitter_boxes(boxes: np.ndarray, std: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Gaussian noise with half the variance of ``std`` (4,), drawn again until the IoU is at least 0.5."""
    jittered = boxes.copy()
    pending = np.arange(len(boxes))
    while len(pending):
        true = boxes[pending]
        noise = random.normal(0, std / np.sqrt(2), (len(true), 4))
        centers = box_centers(true) + noise[:, :2] * box_sizes(true)
        halves = np.abs(1 + noise[:, 2:]) * box_sizes(true) / 2
        jittered[pending] = drawn = np.hstack([centers - halves, centers + halves])
        shared = (
            (np.minimum(true[:, 2:], drawn[:, 2:]) - np.maximum(true[:, :2], drawn[:, :2]))
            .clip(0)
            .prod(axis=1)
        )
        pending = pending[
            shared < _MIN_IOU * (box_sizes(true).prod(axis=1) + box_sizes(drawn).prod(axis=1) - shared)
        ]
    return jittered
