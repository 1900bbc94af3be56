"""A constant-velocity Kalman filter on centre x, centre y, aspect and height, for all tracks at once.

All noise is diagonal, so the 8 x 8 filter falls apart into one 2 x 2 filter for each coordinate.
A state is (M, 5, 4): for each coordinate its position, velocity, position variance, covariance
and velocity variance. One step is one frame.
"""

import numpy as np

from .boxes import box_centers, box_sizes

# The 95% quantile of chi-squared with four degrees of freedom.
GATE = 9.4877
_POSITION_NOISE, _VELOCITY_NOISE = 1 / 20, 1 / 160
_ASPECT, _HEIGHT = 2, 3
_POSITION, _VELOCITY, _POSITION_VARIANCE = 0, 1, 2


def start(boxes: np.ndarray) -> np.ndarray:
    position = _measure(boxes)
    zeros = np.zeros_like(position)
    position_variance = _variance(position, 2 * _POSITION_NOISE, aspect_std=1e-2)
    velocity_variance = _variance(position, 10 * _VELOCITY_NOISE, aspect_std=1e-5)
    return np.stack([position, zeros, position_variance, zeros, velocity_variance], axis=1)


def predict(state: np.ndarray, is_lost: np.ndarray) -> np.ndarray:
    """One frame on. A lost track stops growing or shrinking, or it would soon vanish."""
    position, velocity, position_variance, covariance, velocity_variance = state.copy().swapaxes(0, 1)
    velocity[is_lost, _HEIGHT] = 0
    position_noise = _variance(position, _POSITION_NOISE, aspect_std=1e-2)
    velocity_noise = _variance(position, _VELOCITY_NOISE, aspect_std=1e-5)
    predicted = [
        position + velocity,
        velocity,
        position_variance + 2 * covariance + velocity_variance + position_noise,
        covariance + velocity_variance,
        velocity_variance + velocity_noise,
    ]
    return np.stack(predicted, axis=1)


def correct(state: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The state after each track has seen its row of ``boxes``."""
    position, velocity, position_variance, covariance, velocity_variance = state.swapaxes(0, 1)
    spread = _innovation_variance(state)
    position_gain, velocity_gain = position_variance / spread, covariance / spread
    innovation = _measure(boxes) - position
    corrected = [
        position + position_gain * innovation,
        velocity + velocity_gain * innovation,
        (1 - position_gain) * position_variance,
        (1 - position_gain) * covariance,
        velocity_variance - velocity_gain * covariance,
    ]
    return np.stack(corrected, axis=1)


def squared_mahalanobis(state: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(M, N), from each track's expected measurement to each box."""
    differences = _measure(boxes) - state[:, None, _POSITION]
    return (differences**2 / _innovation_variance(state)[:, None]).sum(axis=2)


def to_boxes(state: np.ndarray) -> np.ndarray:
    x, y, aspect, height = state[:, _POSITION].T
    half_width, half_height = aspect * height / 2, height / 2
    return np.stack([x - half_width, y - half_height, x + half_width, y + half_height], axis=1)


def _measure(boxes: np.ndarray) -> np.ndarray:
    width, height = box_sizes(boxes).T
    return np.column_stack([box_centers(boxes), width / height, height])


def _innovation_variance(state: np.ndarray) -> np.ndarray:
    return state[:, _POSITION_VARIANCE] + _variance(state[:, _POSITION], _POSITION_NOISE, aspect_std=1e-1)


def _variance(position: np.ndarray, share_of_height: float, aspect_std: float) -> np.ndarray:
    std = np.repeat(share_of_height * position[:, _HEIGHT, None], 4, axis=1)
    std[:, _ASPECT] = aspect_std
    return std**2
