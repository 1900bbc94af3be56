"""Constant-velocity Kalman filters on boxes, for all tracks at once.

All noise is diagonal, so the 8 x 8 filter falls apart into one 2 x 2 filter for each coordinate.
A state is (M, 5, 4): for each coordinate its position, velocity, position variance, covariance
and velocity variance. One step is one frame.
"""

from abc import ABC, abstractmethod

import numpy as np

from .boxes import box_centers, box_sizes

# The 95% quantile of chi-squared with four degrees of freedom.
GATE = 9.4877
# The rate that settings in frames were chosen at.
TICKS_PER_SECOND = 30
_POSITION_NOISE, _VELOCITY_NOISE = 1 / 20, 1 / 160
_POSITION, _POSITION_VARIANCE = 0, 2


def predicted(
    state: np.ndarray,
    is_lost: np.ndarray,
    position_noise: np.ndarray,
    velocity_noise: np.ndarray,
    step: float = 1.0,
) -> np.ndarray:
    """One step on. Lest it vanish, a lost track keeps its shape and none shrinks by more than half."""
    state = state.copy()
    position, velocity, position_variance, covariance, velocity_variance = state.swapaxes(0, 1)[:5]
    velocity[is_lost, 2:] = 0
    velocity[:, 2:] = np.maximum(velocity[:, 2:], position[:, 2:] / (-2 * step))
    position += step * velocity
    position_variance += step * (2 * covariance + step * velocity_variance) + position_noise
    covariance += step * velocity_variance
    velocity_variance += velocity_noise
    return state


def corrected(state: np.ndarray, innovation: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The state after a measurement that is off by ``innovation``, whose variance is ``spread``."""
    state = state.copy()
    position, velocity, position_variance, covariance, velocity_variance = state.swapaxes(0, 1)[:5]
    position_gain, velocity_gain = position_variance / spread, covariance / spread
    position += position_gain * innovation
    velocity += velocity_gain * innovation
    velocity_variance -= velocity_gain * covariance
    position_variance *= 1 - position_gain
    covariance *= 1 - position_gain
    return state


class BoxFilter(ABC):
    """The coordinates are centre x, centre y, and two for the shape, the last of which is the height.

    The detections' ``scores`` are for filters whose noise follows them.
    """

    def start(self, boxes: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
        position = self._measure(boxes)
        zeros = np.zeros_like(position)
        position_variance = self._variance(position, 2 * _POSITION_NOISE, aspect_std=1e-2)
        velocity_variance = self._variance(position, 10 * _VELOCITY_NOISE, aspect_std=1e-5)
        return np.stack([position, zeros, position_variance, zeros, velocity_variance], axis=1)

    def predict(self, state: np.ndarray, is_lost: np.ndarray) -> np.ndarray:
        position_noise = self._variance(state[:, _POSITION], _POSITION_NOISE, aspect_std=1e-2)
        velocity_noise = self._variance(state[:, _POSITION], _VELOCITY_NOISE, aspect_std=1e-5)
        return predicted(state, is_lost, position_noise, velocity_noise)

    def correct(self, state: np.ndarray, boxes: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
        """The state after each track has seen its row of ``boxes``."""
        return corrected(state, self._measure(boxes) - state[:, _POSITION], self._innovation_variance(state))

    def squared_mahalanobis(self, state: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(M, N), from each track's expected measurement to each box."""
        differences = self._measure(boxes) - state[:, None, _POSITION]
        return (differences**2 / self._innovation_variance(state)[:, None]).sum(axis=2)

    def to_boxes(self, state: np.ndarray) -> np.ndarray:
        centers, halves = state[:, _POSITION, :2], self._sizes(state[:, _POSITION, 2:]) / 2
        return np.hstack([centers - halves, centers + halves])

    def _innovation_variance(self, state: np.ndarray) -> np.ndarray:
        return state[:, _POSITION_VARIANCE] + self._variance(
            state[:, _POSITION], _POSITION_NOISE, aspect_std=1e-1
        )

    @abstractmethod
    def _measure(self, boxes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _sizes(self, shapes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _variance(self, position: np.ndarray, share: float, aspect_std: float) -> np.ndarray: ...


class AspectFilter(BoxFilter):
    """FairMOT's: the shape is aspect and height, and the aspect changes only slowly."""

    def _measure(self, boxes: np.ndarray) -> np.ndarray:
        width, height = box_sizes(boxes).T
        return np.column_stack([box_centers(boxes), width / height, height])

    def _sizes(self, shapes: np.ndarray) -> np.ndarray:
        return np.column_stack([shapes.prod(axis=1), shapes[:, 1]])

    def _variance(self, position: np.ndarray, share: float, aspect_std: float) -> np.ndarray:
        std = np.repeat(share * position[:, 3:], 4, axis=1)
        std[:, 2] = aspect_std
        return std**2


class WidthFilter(BoxFilter):
    """The shape is width and height, and each axis's noise follows its own side."""

    def _measure(self, boxes: np.ndarray) -> np.ndarray:
        return np.hstack([box_centers(boxes), box_sizes(boxes)])

    def _sizes(self, shapes: np.ndarray) -> np.ndarray:
        return shapes

    def _variance(self, position: np.ndarray, share: float, aspect_std: float) -> np.ndarray:
        return (share * position[:, [2, 3, 2, 3]]) ** 2


FILTERS = {"aspect": AspectFilter(), "width": WidthFilter()}
