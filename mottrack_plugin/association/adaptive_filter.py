"""A Kalman filter on centre, width and height that fits itself to the frame rate and to the scene.

A state is (M, 6, 4): the five rows of ``kalman``, and the sign of the last innovation. Time is in
ticks of 1/30 s. Each noise below is a standard deviation for x, y, width and height, as a share of
the object's scale along that axis.
"""

import numpy as np

from .assignment import Pairs
from .kalman import TICKS_PER_SECOND, WidthFilter, corrected, predicted

_POSITION_NOISE = np.array([0.011, 0.006, 0.033, 0.01])
_VELOCITY_NOISE = np.array([0.0036, 0.002, 0.0016, 0.0005])
_BOX_NOISE = np.array([0.06, 0.046, 0.06, 0.024])
_FIRST_VELOCITY = np.array([0.11, 0.06, 0.01, 0.01])
# A box with a score of 0 is this many times noisier again than one with a score of 1.
_DOUBT = 8.0
# A detector's errors last for a few frames, so even a well-set filter errs the same way a little more often.
_USUAL_PERSISTENCE = np.array([0.37, 0.37, 0.4, 0.4])
_LEARNING_RATE = 0.1
_AGILITY_RANGE = (0.5, 50.0)
_DEGREES_OF_FREEDOM = 3
_REFERENCE_SPREAD = 0.05


class AdaptiveFilter(WidthFilter):
    """One video's filter.

    Attributes:
        agility: For each coordinate, a factor on the process noise. It rises while the filter keeps
            erring in the same direction, as behind dancers, and falls when the boxes merely jitter.
    """

    def __init__(self, frame_rate: float) -> None:
        self.ticks = TICKS_PER_SECOND / frame_rate
        self.agility = np.ones(4)

    def start(self, boxes: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
        state = np.zeros((len(boxes), 6, 4))
        state[:, 0] = self._measure(boxes)
        scales = _squared_scales(state)
        state[:, 2], state[:, 4] = scales * _box_variances(scores), scales * _FIRST_VELOCITY**2
        return state

    def predict(self, state: np.ndarray, is_lost: np.ndarray) -> np.ndarray:
        noise = self.ticks * self.agility * _squared_scales(state)
        return predicted(state, is_lost, noise * _POSITION_NOISE**2, noise * _VELOCITY_NOISE**2, self.ticks)

    def correct(self, state: np.ndarray, boxes: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
        spread = state[:, 2] + _squared_scales(state) * _box_variances(scores)
        return corrected(state, self._measure(boxes) - state[:, 0], spread)

    def adapt(self, state: np.ndarray, rows: np.ndarray, boxes: np.ndarray, is_reliable: np.ndarray) -> None:
        """Learn ``agility`` from this frame's matches, before they correct ``state``."""
        signs = np.sign((self._measure(boxes) - state[rows, 0]).round(6))
        agreement = (signs * state[rows, 5])[is_reliable]
        state[:, 5] = 0
        state[rows, 5] = signs
        count = np.count_nonzero(agreement, axis=0)
        excess = (agreement.sum(axis=0) - count * _USUAL_PERSISTENCE) / (count + 5)
        rate = min(_LEARNING_RATE * self.ticks, 2)
        self.agility = (self.agility * np.exp(rate * excess)).clip(*_AGILITY_RANGE)

    def reach(self, state: np.ndarray) -> np.ndarray:
        """How far (M, 2) from its predicted centre a track is looked for."""
        return 1.25 * np.sqrt(state[:, 0, 2:3] * state[:, 0, 3:]) + 2 * np.sqrt(state[:, 2, :2])

    def surprise(
        self, state: np.ndarray, boxes: np.ndarray, scores: np.ndarray, pairs: Pairs
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's negative log-likelihood under Student's t, in two parts: distance and vagueness."""
        rows, columns = pairs
        scales = _squared_scales(state).take(rows, axis=0)
        spread = state[:, 2].take(rows, axis=0) + scales * _box_variances(scores).take(columns, axis=0)
        errors = self._measure(boxes).take(columns, axis=0) - state[:, 0].take(rows, axis=0)
        distance = (
            _log_product(1 + errors**2 / (_DEGREES_OF_FREEDOM * spread)) * (_DEGREES_OF_FREEDOM + 1) / 2
        )
        return distance, _log_product(spread / (_REFERENCE_SPREAD**2 * scales)) / 2


def warp_states(state: np.ndarray, warp: np.ndarray) -> None:
    """Move the tracks with the camera, by a similarity (2, 3)."""
    state[:, 0, :2] = state[:, 0, :2] @ warp[:, :2].T + warp[:, 2]
    state[:, 0, 2:] *= np.hypot(*warp[:, 0])


def _squared_scales(state: np.ndarray) -> np.ndarray:
    """An axis's scale lies halfway between the box's side there and the side of a square of its area."""
    sides = state[:, 0, [2, 3, 2, 3]]
    return sides * np.sqrt(sides[:, :1] * sides[:, 1:2])


def _box_variances(scores: np.ndarray | None) -> np.ndarray:
    return (_BOX_NOISE * (1 if scores is None else 1 + _DOUBT * (1 - scores[:, None]))) ** 2


def _log_product(factors: np.ndarray) -> np.ndarray:
    return np.log(factors[:, 0] * factors[:, 1] * factors[:, 2] * factors[:, 3])
