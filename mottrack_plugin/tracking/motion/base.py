"""What a tracker asks of its motion model."""

from dataclasses import dataclass

import numpy as np

from ...structures import Detections
from ...structures.boxes import Pairs
from ..clock import TimeStep
from ..part import Part
from ..table import TrackTable


@dataclass(kw_only=True)
class MotionModel(Part):
    """Keeps ``table.boxes`` up to date, in ``predict`` and in ``update``. This one never moves a box."""

    def follow_camera(self, table: TrackTable, warp: np.ndarray | None) -> None:
        """Move the tracks by the similarity (2, 3) that the camera's motion caused, if it is known."""

    def predict(self, table: TrackTable, step: TimeStep) -> None:
        """Move the tracks from ``table.step`` on to ``step``."""

    def align(self, table: TrackTable, detections: Detections, pairs: Pairs) -> None:
        """Revise the predictions in view of the candidate pairs, before those are scored."""

    def restart(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        """Forget how these tracks moved, ahead of an ``update`` that is far from their predictions."""

    def adapt(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        """Learn about the scene from this frame's final matches, before ``update`` applies them."""

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        table.boxes[rows] = detections.boxes
