"""Constant-velocity Kalman filters on boxes, for all tracks at once.

The four coordinates are the centre's x and y, the width or the aspect, and the height. All noise is
diagonal, so the 8 x 8 filter falls apart into one 2 x 2 filter for each coordinate, with a position x,
a velocity v, their variances Pxx and Pvv, and their covariance Pxv. Each of those is an (M, 4) column.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from mmdet.registry import TASK_UTILS

from ...errors import require_choice
from ...structures import Detections
from ...structures.boxes import TO_CENTER_AND_SIZE, TO_CORNERS, Pairs, box_centers
from ..clock import TimeStep
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import MotionModel

_COLUMNS = ("position", "velocity", "position_variance", "covariance", "velocity_variance")


@dataclass(kw_only=True)
class KalmanMotion(MotionModel, ABC):
    """The equations. A subclass says what the noise is, and in what unit time passes.

    Args:
        compensate_camera: Move the tracks with the background.
    """

    compensate_camera: bool = False
    holds_aspect = False
    # The columns that move with the camera.
    positions: ClassVar[tuple[str, ...]] = ("position",)

    @abstractmethod
    def squared_scales(self, position: np.ndarray) -> np.ndarray:
        """(M, 4): the square of the length that each coordinate's noise is a share of."""

    @abstractmethod
    def first_variances(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A new track's Pxx and Pvv, as shares of the squared scales."""

    @abstractmethod
    def process_variances(self) -> tuple[np.ndarray, np.ndarray]:
        """What one unit of time adds to Pxx and Pvv, as shares of the squared scales."""

    @abstractmethod
    def measurement_variance(self, scores: np.ndarray) -> np.ndarray:
        """R (N, 4) for detections with these scores, as a share of the squared scales."""

    @abstractmethod
    def elapsed(self, step: TimeStep) -> float:
        """The step's length in the filter's unit of time."""

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        position = self.measure(detections.boxes)
        scales = self.squared_scales(position)
        position_variance, velocity_variance = self.first_variances(detections.scores)
        velocity, covariance = np.zeros((2, *position.shape))
        values = (position, velocity, scales * position_variance, covariance, scales * velocity_variance)
        return dict(zip(_COLUMNS, values, strict=True))

    def restart(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        """As new tracks, but at the speed that took them from their last boxes to these."""
        fresh = KalmanMotion.start(self, detections)
        elapsed = self.elapsed(table.step) * table.lost_seconds[rows, None] / table.step.seconds
        fresh["velocity"][:, :2] = box_centers(detections.boxes - table.last_boxes[rows]) / elapsed
        for name, values in fresh.items():
            table.state[name][rows] = values

    def rescale(self, table: TrackTable, factors: np.ndarray) -> None:
        across, down = factors
        factors = np.array([across, down, across / down if self.holds_aspect else across, down])
        for name, power in zip(_COLUMNS, (1, 1, 2, 2, 2), strict=True):
            table.state[name] *= factors**power

    def follow_camera(self, table: TrackTable, warp: np.ndarray | None) -> None:
        if self.compensate_camera and warp is not None:
            for name in self.positions:
                position = table.state[name]
                position[:, :2] = position[:, :2] @ warp[:, :2].T + warp[:, 2]
                position[:, 3 if self.holds_aspect else 2 :] *= np.hypot(*warp[:, 0])

    def predict(self, table: TrackTable, step: TimeStep) -> None:
        """After a time t, with the process noise Qx and Qv:

        x += t v,  Pxx += t (2 Pxv + t Pvv + Qx),  Pxv += t Pvv,  Pvv += t Qv
        """
        position, velocity, position_variance, covariance, velocity_variance = (
            table.state[name] for name in _COLUMNS
        )
        time, scales = self.elapsed(step), self.squared_scales(position)
        position_noise, velocity_noise = self.process_variances()
        # Lest it vanish, a lost track keeps its shape, and none shrinks by more than half.
        velocity[table.misses > 0, 2:] = 0
        np.maximum(velocity[:, 2:], position[:, 2:] / (-2 * time), out=velocity[:, 2:])
        position += time * velocity
        position_variance += time * (2 * covariance + time * velocity_variance + scales * position_noise)
        covariance += time * velocity_variance
        velocity_variance += scales * (time * velocity_noise)
        table.boxes = self.to_boxes(position)

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        """With the innovation y = z - x, its variance S = Pxx + R, and the gains Kx = Pxx / S, Kv = Pxv / S:

        x += Kx y,  v += Kv y,  Pvv -= Kv Pxv,  Pxx *= 1 - Kx,  Pxv *= 1 - Kx
        """
        position, velocity, position_variance, covariance, velocity_variance = (
            table.state[name].take(rows, axis=0) for name in _COLUMNS
        )
        innovation = self.measure(detections.boxes) - position
        noise = self.squared_scales(position) * self.measurement_variance(detections.scores)
        variance = position_variance + noise
        position_gain, velocity_gain = position_variance / variance, covariance / variance
        corrected = (
            position + position_gain * innovation,
            velocity + velocity_gain * innovation,
            position_variance * (1 - position_gain),
            covariance * (1 - position_gain),
            velocity_variance - velocity_gain * covariance,
        )
        for name, values in zip(_COLUMNS, corrected, strict=True):
            table.state[name][rows] = values
        table.boxes[rows] = self.to_boxes(corrected[0])

    def innovations(
        self, table: TrackTable, detections: Detections, pairs: Pairs
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair (P, 4): the innovation y, its variance S, and the track's squared scales."""
        (rows, columns), position = pairs, table.state["position"]
        scales = self.squared_scales(position).take(rows, axis=0)
        noise = scales * self.measurement_variance(detections.scores).take(columns, axis=0)
        innovation = self.measure(detections.boxes).take(columns, axis=0) - position.take(rows, axis=0)
        return innovation, table.state["position_variance"].take(rows, axis=0) + noise, scales

    def center_variance(self, table: TrackTable) -> np.ndarray:
        return table.state["position_variance"][:, :2]

    def measure(self, boxes: np.ndarray) -> np.ndarray:
        position = boxes.dot(TO_CENTER_AND_SIZE)
        if self.holds_aspect:
            position[:, 2] /= position[:, 3]
        return position

    def to_boxes(self, position: np.ndarray) -> np.ndarray:
        if self.holds_aspect:
            position = position.copy()
            position[:, 2] *= position[:, 3]
        return position.dot(TO_CORNERS)


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class ConstantVelocityMotion(KalmanMotion):
    """SORT's and FairMOT's filter. Its unit of time is the usual interval between two frames.

    Each noise is a standard deviation, as a share of the box's side. Raising the first two makes the
    filter follow the detections more closely, and raising the third makes it smoother.

    Args:
        kalman: ``aspect`` holds width / height and scales all noise by the height. ``width`` holds the
            width, and scales each axis's noise by its own side.
        first_noise_factors: A new track's position and velocity are so many times as uncertain as
            one step makes them.
        aspect_noise: The aspect's own position, velocity and measurement noise, which are not scaled.
    """

    kalman: str = "aspect"
    position_noise: float = option(1 / 20, ABOVE_ZERO)
    velocity_noise: float = option(1 / 160, ABOVE_ZERO)
    measurement_noise: float = option(1 / 20, ABOVE_ZERO)
    first_noise_factors: tuple[float, float] = option((2.0, 10.0), ABOVE_ZERO)
    aspect_noise: tuple[float, float, float] = option((1e-2, 1e-5, 1e-1), ABOVE_ZERO)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.holds_aspect = require_choice("kalman", self.kalman, ("aspect", "width")) == "aspect"
        noise = np.outer([self.position_noise, self.velocity_noise, self.measurement_noise], np.ones(4))
        first = noise[:2] * np.array(self.first_noise_factors)[:, None]
        if self.holds_aspect:
            noise[:, 2], first[:, 2] = self.aspect_noise, self.aspect_noise[:2]
        self._variances, self._first_variances = noise**2, first**2

    def squared_scales(self, position: np.ndarray) -> np.ndarray:
        scales = position[:, [3, 3, 3, 3] if self.holds_aspect else [2, 3, 2, 3]] ** 2
        if self.holds_aspect:
            scales[:, 2] = 1
        return scales

    def first_variances(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._first_variances[0], self._first_variances[1]

    def process_variances(self) -> tuple[np.ndarray, np.ndarray]:
        return self._variances[0], self._variances[1]

    def measurement_variance(self, scores: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self._variances[2], (len(scores), 4))

    def elapsed(self, step: TimeStep) -> float:
        return step.seconds * step.frame_rate
