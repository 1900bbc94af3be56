"""Cues from where a detection lies."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs, paired_iou
from ..motion import KalmanMotion
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Cue


def predicted_iou(table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
    return paired_iou(table.boxes.take(pairs[0], axis=0), detections.boxes.take(pairs[1], axis=0))


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class OverlapCue(Cue):
    """Adds ``overlap_weight`` * (IoU with the predicted box - ``neutral_iou``)."""

    overlap_weight: float = option(4.9, search=(0.0, 10.0))
    neutral_iou: float = option(0.0, high=1)

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        return self.overlap_weight * (predicted_iou(table, detections, pairs) - self.neutral_iou)


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class MotionCue(Cue):
    """Subtracts the negative log-likelihood of the innovation y under Student's t, in two weighted parts.

    With its variance S, the track's scale s, and sums over the four coordinates:

        motion_weight * (n + 1) / 2 * sum log(1 + y^2 / (n S))
        uncertainty_weight / 2 * sum log(S / (reference_deviation * s)^2)

    Args:
        motion_weight: Raising it asks detections to lie closer to the prediction.
        uncertainty_weight: Raising it makes long-lost tracks, whose predictions are wide, pay more.
        degrees_of_freedom: The n above. Raising it thins the tails, towards a Gaussian's.
        reference_deviation: The innovation's standard deviation at which the second part is 0. On a late
            frame it grows as a random walk's does, since that uncertainty is no fault of the track's.
    """

    motion: KalmanMotion
    motion_weight: float = option(0.8, search=(0.2, 1.5))
    uncertainty_weight: float = option(0.53)
    degrees_of_freedom: float = option(3.0, ABOVE_ZERO)
    reference_deviation: float = option(0.05, ABOVE_ZERO)

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        innovation, variance, scales = self.motion.innovations(table, detections, pairs)
        freedom = self.degrees_of_freedom
        distance = (freedom + 1) / 2 * _sum_of_logs(1 + innovation**2 / (freedom * variance))
        reference_variance = self.reference_deviation**2 * table.step.lateness
        uncertainty = _sum_of_logs(variance / (reference_variance * scales)) / 2
        return -self.motion_weight * distance - self.uncertainty_weight * uncertainty


def _sum_of_logs(factors: np.ndarray) -> np.ndarray:
    """Over four columns, with one logarithm."""
    return np.log(factors[:, 0] * factors[:, 1] * factors[:, 2] * factors[:, 3])
