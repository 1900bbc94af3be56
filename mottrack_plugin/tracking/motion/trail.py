"""The adaptive Kalman filter, with a summary of each track's past boxes for a network to read."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import paired_iou
from ..part import option
from ..table import TrackTable
from .adaptive import AdaptiveMotion

# The time constants of the running means. Trained weights depend on these numbers, so they are no settings.
_TRAIL_SECONDS = np.array([0.001, 0.1, 0.3, 0.7, 3.0])
# The first so many means give velocities, which are followed for at most so long.
_VELOCITIES, _FOLLOWED_SECONDS = 3, 0.4
_INNOVATION_SHARE = 0.15
DISPLACEMENTS = 1 + len(_TRAIL_SECONDS)


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class TrailMotion(AdaptiveMotion):
    """Keeps these further columns, in centre, width and height:

    - ``last_position``: the last detection, moved with the camera.
    - ``trail``, ``trail_seconds``: how far, and how long after, it lies from running means of those before.
    - ``mean_innovation``: a running mean of the innovation's size, as a share of the box's sides.

    Args:
        restart_iou: The filter starts afresh at a match that overlaps the prediction by less.
    """

    restart_iou: float = option(0.1, high=1)
    positions = ("position", "last_position")

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        count = len(detections)
        return super().start(detections) | {
            "last_position": self.measure(detections.boxes),
            "trail": np.zeros((count, len(_TRAIL_SECONDS), 4), dtype=np.float32),
            "trail_seconds": np.zeros((count, len(_TRAIL_SECONDS)), dtype=np.float32),
            "mean_innovation": np.zeros((count, 4)),
        }

    def rescale(self, table: TrackTable, factors: np.ndarray) -> None:
        super().rescale(table, factors)
        for name in ("last_position", "trail"):
            table.state[name] *= np.tile(factors, 2)

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        state, measured = table.state, self.measure(detections.boxes)
        # While a track is young, each running mean is a plain mean.
        plain_share = 1 / table.hits.take(rows)[:, None].astype(np.float32)
        kept = np.minimum(
            np.exp(-1 / (table.step.frame_rate * _TRAIL_SECONDS), dtype=np.float32), 1 - plain_share
        )
        steps = (measured - state["last_position"].take(rows, axis=0)).astype(np.float32)
        state["trail"][rows] = steps[:, None] + kept[:, :, None] * state["trail"].take(rows, axis=0)
        gaps = table.lost_seconds.take(rows)[:, None]
        state["trail_seconds"][rows] = gaps + kept * state["trail_seconds"].take(rows, axis=0)
        state["last_position"][rows] = measured

        predicted, mean = state["position"].take(rows, axis=0), state["mean_innovation"].take(rows, axis=0)
        innovation = np.abs(measured - predicted) / sides_of(predicted)
        state["mean_innovation"][rows] = mean + np.maximum(plain_share, _INNOVATION_SHARE) * (
            innovation - mean
        )

        has_jumped = paired_iou(table.boxes.take(rows, axis=0), detections.boxes) < self.restart_iou
        if has_jumped.any() and detections.image_size is not None:
            # What the border leaves of a box may overlap nothing without having jumped.
            corners, far_corners = detections.boxes[:, :2], detections.boxes[:, 2:]
            has_jumped &= ((corners > 0) & (far_corners < detections.image_size)).all(axis=1)
        if has_jumped.any():
            self.restart(table, rows[has_jumped], detections[has_jumped])
        super().update(table, rows, detections)

    def displacements(self, table: TrackTable) -> np.ndarray:
        """(M, DISPLACEMENTS, 4), in box sides: the ways in which a track may stray from its prediction.

        The first leads back to the last detection, and the next follow its velocities. The rest lead from
        its slow means to the last detection.
        """
        state, position = table.state, table.state["position"]
        followed = np.minimum(table.lost_seconds, max(_FOLLOWED_SECONDS, table.step.seconds))
        ages, factors = state["trail_seconds"][:, :_VELOCITIES], np.ones_like(state["trail_seconds"])
        np.divide(followed[:, None], ages, out=factors[:, :_VELOCITIES], where=ages > 0, casting="same_kind")
        parts = [(state["last_position"] - position)[:, None], factors[:, :, None] * state["trail"]]
        return (
            np.concatenate(parts, axis=1, dtype=np.float32) / sides_of(position).astype(np.float32)[:, None]
        )


def sides_of(position: np.ndarray) -> np.ndarray:
    """Width, height, width and height: the unit of each of a position's four coordinates."""
    return position.take((2, 3, 2, 3), axis=1)
