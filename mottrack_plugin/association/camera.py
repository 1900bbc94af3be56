"""How the camera moved between two frames, from the optical flow of the background."""

import cv2
import numpy as np

_LONG_SIDE = 640
# These four are in pixels of the reduced frame.
_GRID_STEP = 28
_WINDOW = (13, 13)
_INLIER_DISTANCE = 1.0
_STILL_DISTANCE = 0.3
_MAX_PATCH_ERROR = 12  # grey levels
_MIN_INLIERS = 12
_MAX_ZOOM = 1.25


class CameraMotion:
    """Follows a grid of points outside the objects' boxes, and fits a similarity to them."""

    def __init__(self) -> None:
        self._grey: np.ndarray | None = None
        self._points = np.zeros((0, 2), dtype=np.float32)

    def __call__(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
        """The map (2, 3) from the last image's pixels to this one's.

        ``None`` if the camera stood still, or if nothing can be told: a first or blank frame, or a cut.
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
    is_plausible = 1 / _MAX_ZOOM < np.hypot(*warp[:, 0]) < _MAX_ZOOM
    return warp if is_plausible and np.abs(shifts).max() > _STILL_DISTANCE else None
