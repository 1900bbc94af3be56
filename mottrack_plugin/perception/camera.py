"""How the camera moved between two frames, from the background's optical flow."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ..structures import Detections
from ..tracking.clock import Clock
from ..tracking.part import Part, option


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class OpticalFlowCamera(Part):
    """Follows a grid of points outside the objects' boxes, and fits a similarity to them.

    Lengths are in pixels of the frame after it is reduced to ``flow_side``.

    Args:
        flow_side: The reduced frame's long side. Raising it is more exact, and slower.
        flow_grid_step, flow_window, flow_levels: The points' spacing, and Lucas-Kanade's window and pyramid.
        flow_min_texture: Points whose patch has a smaller eigenvalue are too plain to follow.
        flow_max_error: Points whose patch changes by more grey levels are left out.
        flow_inlier_distance, flow_min_inliers: RANSAC's threshold, and the points that a fit needs.
            Parallax grows with time, so the threshold grows with a late frame's interval. Otherwise
            such a frame would be fitted to another part of the scene than its neighbours.
        flow_still_distance: If no point moves farther, the camera counts as still.
        flow_max_zoom: A larger zoom in one frame is taken for a failed fit.
        cut_followed_share, cut_similarity: A frame starts another shot if the fit suddenly holds fewer than
            this share of the points, and the backgrounds correlate less than this. 0 finds no cuts.
        foreground_score: Boxes with this score or more hide the background.
    """

    compensate_camera: bool = True
    flow_side: int = option(640, low=16)
    flow_grid_step: int = option(28, low=1)
    flow_window: int = option(13, low=3)
    flow_levels: int = option(4)
    flow_min_texture: float = option(1e-3)
    flow_max_error: float = option(12.0)
    flow_inlier_distance: float = option(1.0)
    flow_min_inliers: int = option(12, low=2)
    flow_still_distance: float = option(0.3)
    flow_max_zoom: float = option(1.25, low=1)
    cut_followed_share: float = option(0.25, high=1)
    cut_similarity: float = option(0.6, high=1)
    foreground_score: float = option(0.5, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._clock = Clock(frame_rate=1)  # It sees only stated times, so the rate is never used.
        self._grey: np.ndarray | None = None
        self._points = np.zeros((0, 2), dtype=np.float32)
        self._foreground, self._was_followed = np.zeros((0, 4)), False
        # The last measured map less the identity, for a second, and the guesses that were made from it since.
        self._drift: np.ndarray | None = None
        self._guessed, self._guessed_until = np.eye(3), 0.0

    @property
    def is_active(self) -> bool:
        return self.compensate_camera

    def __call__(self, image: np.ndarray, detections: Detections) -> np.ndarray | None:
        """The map (2, 3) from the last image's pixels to this one's.

        Exactly the identity for a still camera, and ``None`` for a first or blank frame or a cut.
        It also sets ``detections.is_cut``.
        """
        import cv2  # A tracker that gets no frames should not wait for it.

        from .cuts import scene_similarity

        # A frame that the tracker refused may come again with the same time.
        is_new_time = detections.time is not None and detections.time > self._clock.latest.time
        seconds = (detections.time or 0) - self._clock.latest.time if is_new_time else 0
        lateness = self._clock.tick(detections.time, True).lateness if is_new_time else 1
        height, width = image.shape[:2]
        scale = min(self.flow_side / max(height, width), 1)
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        grey = cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2GRAY)
        before, points, covered, was_followed = self._grey, self._points, self._foreground, self._was_followed
        self._foreground = scale * detections.boxes[detections.scores >= self.foreground_score]
        self._grey, self._points = grey, self._background_grid(grey.shape, self._foreground)
        self._was_followed, self._drift, guessed, self._guessed = False, None, self._guessed, np.eye(3)
        if before is None or before.shape != grey.shape or len(points) < self.flow_min_inliers:
            return None
        warp, followed_share = self._fit(before, grey, points, self.flow_inlier_distance * lateness)
        self._was_followed = followed_share >= self.cut_followed_share
        if was_followed and not self._was_followed:
            covered = np.vstack([covered, self._foreground])
            detections.is_cut = scene_similarity(before, grey, covered) < self.cut_similarity
        if warp is None or detections.is_cut:
            return None
        warp = warp / (1, 1, scale)
        if seconds:
            self._drift, self._guessed_until = (warp - np.eye(2, 3)) / seconds, self._clock.latest.time
        return warp @ np.linalg.inv(guessed)

    def guess(self, time: float) -> np.ndarray | None:
        """The map up to a frame that is not looked at, if the camera goes on as it did. The next measured
        map makes up for the error."""
        if self._drift is None:
            return None
        warp = np.eye(2, 3) + self._drift * (time - self._guessed_until)
        self._guessed, self._guessed_until = np.vstack([warp, (0, 0, 1)]) @ self._guessed, time
        return warp

    def skip(self) -> None:
        """A frame came without an image, so the next one cannot be compared with the last."""
        self._grey = self._drift = None

    def _background_grid(self, shape: tuple[int, ...], boxes: np.ndarray) -> np.ndarray:
        step = max(self.flow_grid_step * max(shape) // self.flow_side, 1)
        y, x = (np.arange(step // 2, side, step) for side in shape)
        in_rows = (boxes[:, 1, None] < y) & (y < boxes[:, 3, None])
        in_columns = (boxes[:, 0, None] < x) & (x < boxes[:, 2, None])
        rows, columns = np.nonzero(in_rows.T.astype(np.float32) @ in_columns.astype(np.float32) == 0)
        return np.column_stack([x[columns], y[rows]]).astype(np.float32)

    def _fit(
        self, before: np.ndarray, after: np.ndarray, points: np.ndarray, inlier_distance: float
    ) -> tuple[np.ndarray | None, float]:
        """The map, and the share of the points with texture that it holds."""
        import cv2

        moved, status, error = cv2.calcOpticalFlowPyrLK(
            before,
            after,
            points,
            points.copy(),
            winSize=(self.flow_window, self.flow_window),
            maxLevel=self.flow_levels,
            minEigThreshold=self.flow_min_texture,
        )
        is_followed = (status[:, 0] == 1) & (error[:, 0] < self.flow_max_error)
        if is_followed.sum() < self.flow_min_inliers:
            return None, 0
        points, moved = points[is_followed], moved[is_followed]
        warp, is_inlier = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=inlier_distance)
        if warp is None or is_inlier.sum() < self.flow_min_inliers:
            return None, 0
        if not 1 / self.flow_max_zoom < np.hypot(*warp[:, 0]) < self.flow_max_zoom:
            return None, 0
        shifts = points @ warp[:, :2].T + warp[:, 2] - points
        is_still = np.abs(shifts).max() <= self.flow_still_distance
        return np.eye(2, 3) if is_still else warp, is_inlier.sum() / status.sum()
