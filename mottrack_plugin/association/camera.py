"""How the camera moved between two frames, from the background's optical flow or from the boxes."""

import cv2
import numpy as np

from .assignment import Pairs
from .boxes import box_centers, paired_iou

_LONG_SIDE = 640
# These four are in pixels of the reduced frame.
_GRID_STEP = 28
_WINDOW = (13, 13)
_INLIER_DISTANCE = 1.0
_STILL_DISTANCE = 0.3
_MAX_PATCH_ERROR = 12  # grey levels
_MIN_INLIERS = 12
_MAX_ZOOM = 1.25
_MIN_CROWD, _CROWD_IOU = 3, 0.2


class CameraMotion:
    """Follows a grid of points outside the objects' boxes, and fits a similarity to them."""

    def __init__(self) -> None:
        self._grey: np.ndarray | None = None
        self._points = np.zeros((0, 2), dtype=np.float32)

    def __call__(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
        """The map (2, 3) from the last image's pixels to this one's.

        Exactly the identity for a still camera, and ``None`` for a first or blank frame or a cut.
        """
        height, width = image.shape[:2]
        scale = min(_LONG_SIDE / max(height, width), 1)
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        grey = cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2GRAY)
        before, points = self._grey, self._points
        self._grey, self._points = grey, _background_grid(grey.shape, boxes * scale)
        if before is None or before.shape != grey.shape or len(points) < _MIN_INLIERS:
            return None
        warp = _fit(before, grey, points)
        return None if warp is None else warp / (1, 1, scale)


def crowd_shift(predicted: np.ndarray, boxes: np.ndarray, pairs: Pairs) -> np.ndarray:
    """The median step (2,) from each predicted box to its best overlap among ``pairs``.

    Objects seldom all swerve alike, so that is the camera's doing. Few objects are trusted less.
    """
    rows, columns = pairs
    overlap = paired_iou(predicted.take(rows, axis=0), boxes.take(columns, axis=0))
    best = np.full(len(predicted), _CROWD_IOU)
    np.maximum.at(best, rows, overlap)
    is_best = overlap == best[rows]
    steps = np.sort(box_centers(boxes[columns[is_best]] - predicted[rows[is_best]]), axis=0)
    count = len(steps)
    if count < _MIN_CROWD:
        return np.zeros(2)
    return (steps[count // 2] + steps[(count - 1) // 2]) / 2 * count / (count + _MIN_CROWD)


def _background_grid(shape: tuple[int, ...], boxes: np.ndarray) -> np.ndarray:
    step = max(_GRID_STEP * max(shape) // _LONG_SIDE, 1)
    y, x = (np.arange(step // 2, side, step) for side in shape)
    in_rows = (boxes[:, 1, None] < y) & (y < boxes[:, 3, None])
    in_columns = (boxes[:, 0, None] < x) & (x < boxes[:, 2, None])
    rows, columns = np.nonzero(in_rows.T.astype(np.float32) @ in_columns.astype(np.float32) == 0)
    return np.column_stack([x[columns], y[rows]]).astype(np.float32)


def _fit(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    moved, status, error = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=_WINDOW, maxLevel=4, minEigThreshold=1e-3
    )
    is_followed = (status[:, 0] == 1) & (error[:, 0] < _MAX_PATCH_ERROR)
    if is_followed.sum() < _MIN_INLIERS:
        return None
    points, moved = points[is_followed], moved[is_followed]
    warp, is_inlier = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=_INLIER_DISTANCE)
    if warp is None or is_inlier.sum() < _MIN_INLIERS:
        return None
    shifts = points @ warp[:, :2].T + warp[:, 2] - points
    if not 1 / _MAX_ZOOM < np.hypot(*warp[:, 0]) < _MAX_ZOOM:
        return None
    return warp if np.abs(shifts).max() > _STILL_DISTANCE else np.eye(2, 3)
