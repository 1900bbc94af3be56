"""A Kalman filter on centre, width and height that fits its process noise to the scene."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs, box_centers, highest, paired_iou
from ..clock import TimeStep
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .kalman import KalmanMotion

# The filter's unit of time is a tick, one frame of ordinary video.
TICKS_PER_SECOND = 30
# Innovations are rounded to this, so that a box that stands still has no sign.
_STILL_PIXELS = 1e-6


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class AdaptiveMotion(KalmanMotion):
    """Each noise is a standard deviation for x, y, width and height, as a share of the object's scale.

    Args:
        position_noise, velocity_noise: The process noise of one tick. Raising it follows turns sooner.
        measurement_noise: That of a detection with a score of 1. Raising it gives smoother boxes.
        low_score_noise: A detection's noise is multiplied by 1 + this * (1 - score).
        first_velocity_noise: How fast a new object may be moving, for each tick.
        strong_score: Weaker detections teach nothing about the scene.
        usual_persistence: The mean product of the signs of two innovations in a row, when the noise is
            right. It is above 0 because a detector's errors last for a few frames.
        adaptation_rate, max_adaptation: How fast the process noise adapts, for each tick and at most
            in one frame. A rate of 0 keeps it fixed.
        adaptation_prior: So many imagined tracks with the usual persistence steady the estimate.
        noise_factor_range: The limits of the factor on the process noise.
        compensate_camera: Move the tracks with the background or, failing that, with the crowd.
        crowd_iou: A track shows the crowd's shift if it overlaps a strong detection by as much.
        min_crowd: Fewer such tracks show nothing, and n of them move all by n / (n + this) of the shift.

    Attributes:
        noise_factor: (4,), on the process noise. It rises while the filter keeps erring in the same
            direction, as behind dancers, and falls when the boxes merely jitter.
    """

    position_noise: tuple[float, ...] = option((0.011, 0.006, 0.033, 0.01), ABOVE_ZERO)
    velocity_noise: tuple[float, ...] = option((0.0036, 0.002, 0.0016, 0.0005), ABOVE_ZERO)
    measurement_noise: tuple[float, ...] = option((0.06, 0.046, 0.06, 0.024), ABOVE_ZERO)
    low_score_noise: float = option(8.0)
    first_velocity_noise: tuple[float, ...] = option((0.11, 0.06, 0.01, 0.01), ABOVE_ZERO)
    strong_score: float = option(high=1, search=(0.3, 0.9))
    usual_persistence: tuple[float, ...] = option((0.37, 0.37, 0.4, 0.4), -1, 1)
    adaptation_rate: float = option(0.1)
    max_adaptation: float = option(2.0)
    adaptation_prior: float = option(5.0, ABOVE_ZERO)
    noise_factor_range: tuple[float, float] = option((0.5, 50.0), ABOVE_ZERO)
    compensate_camera: bool = True
    crowd_iou: float = option(0.2, high=1)
    min_crowd: int = option(3, low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.noise_factor = np.ones(4)
        self._process_variances = np.square([self.position_noise, self.velocity_noise])
        self._measurement_variance = np.square(self.measurement_noise)

    def squared_scales(self, position: np.ndarray) -> np.ndarray:
        """An axis's scale is the geometric mean of the box's side there and of sqrt(width * height)."""
        sides = position.take((2, 3, 2, 3), axis=1)
        return sides * np.sqrt(sides[:, :1] * sides[:, 1:2])

    def first_variances(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.measurement_variance(scores), np.square(self.first_velocity_noise)

    def process_variances(self) -> tuple[np.ndarray, np.ndarray]:
        position, velocity = self.noise_factor * self._process_variances
        return position, velocity

    def measurement_variance(self, scores: np.ndarray) -> np.ndarray:
        return self._measurement_variance * (1 + self.low_score_noise * (1 - scores[:, None])) ** 2

    def elapsed(self, step: TimeStep) -> float:
        return step.seconds * TICKS_PER_SECOND

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        return super().start(detections) | {"innovation_sign": np.zeros((len(detections), 4))}

    def adapt(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        """With a = sign(y) sign(last y) for each of the n tracks that were strongly matched twice in a row:

        noise_factor *= exp(rate * (sum(a) - n * usual_persistence) / (n + adaptation_prior))
        """
        last_signs = table.state["innovation_sign"]
        innovations = self.measure(detections.boxes) - table.state["position"].take(rows, axis=0)
        signs = np.sign(np.rint(innovations / _STILL_PIXELS))
        is_reliable = (table.misses[rows] == 1) & (detections.scores >= self.strong_score)
        agreement = signs * last_signs.take(rows, axis=0)
        last_signs[:] = 0
        last_signs[rows] = signs
        count = is_reliable.dot(np.abs(agreement))
        excess = (is_reliable.dot(agreement) - count * self.usual_persistence) / (
            count + self.adaptation_prior
        )
        rate = min(self.adaptation_rate * self.elapsed(table.step), self.max_adaptation)
        least, most = self.noise_factor_range
        self.noise_factor = np.minimum(np.maximum(self.noise_factor * np.exp(rate * excess), least), most)

    def align(self, table: TrackTable, detections: Detections, pairs: Pairs) -> None:
        """Without the background's motion, shift all tracks by the median step to their best overlaps.

        Objects seldom all swerve alike, so that step is the camera's doing.
        """
        if not self.compensate_camera or detections.warp is not None or len(table) < self.min_crowd:
            return
        was_seen, is_strong = (table.misses == 1) & (table.ids > 0), detections.scores >= self.strong_score
        is_sure = was_seen[pairs[0]] & is_strong[pairs[1]]
        rows = pairs[0][is_sure]
        predicted, boxes = table.boxes.take(rows, axis=0), detections.boxes.take(pairs[1][is_sure], axis=0)
        overlap = paired_iou(predicted, boxes)
        best = highest(rows, overlap, len(table), self.crowd_iou)
        steps = box_centers(boxes - predicted).compress(overlap == best[rows], axis=0)
        steps.sort(axis=0)
        if (count := len(steps)) >= self.min_crowd:
            median = (steps[count // 2] + steps[(count - 1) // 2]) / 2
            for name in self.positions:
                table.state[name][:, :2] += median * count / (count + self.min_crowd)
            table.boxes = self.to_boxes(table.state["position"])
