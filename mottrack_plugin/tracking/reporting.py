"""Which boxes a tracker hands out."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ..structures import Detections, EndedTracks, Tracks
from ..structures.boxes import box_sizes, is_usable
from ..structures.tracks import NONE_ENDED
from .clock import TimeStep
from .part import Part, option
from .table import TrackTable

MAX_FILL_GAP = 1000


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class BoxReporter(Part):
    """Turns the confirmed tracks into a frame's ``Tracks``.

    Args:
        smooth_boxes: Report the motion model's box rather than the detection's.
        detection_share: The motion model lags behind a sure detection, so its box moves towards the
            detection by this share times the squared score. Raising it gives livelier boxes.
        min_area, max_aspect: Report no boxes that are smaller (pixels) or wider (width / height).
        clip_boxes: Cut the reported boxes at the image's border, as MOT20 labels them.
        fill_gaps: Interpolate across gaps of up to so many frames. The output then lags by as many.
    """

    smooth_boxes: bool = True
    detection_share: float = option(0.0, high=1)
    min_area: float = option(0.0)
    max_aspect: float | None = option(None)
    clip_boxes: bool = False
    fill_gaps: int = option(0, high=MAX_FILL_GAP)

    def boxes(self, table: TrackTable) -> np.ndarray:
        """A new array (M, 4) of what to show for each track if it was seen in this frame."""
        if not self.smooth_boxes:
            return table.last_boxes.copy()
        share = self.detection_share * table.scores[:, None] ** 2
        return table.boxes + share * (table.last_boxes - table.boxes)

    def shows(self, table: TrackTable, frame: Detections) -> np.ndarray:
        """Which tracks to show, apart from those that a rule extends."""
        return table.misses == 0

    def is_in_view(self, boxes: np.ndarray, frame: Detections) -> np.ndarray:
        return is_usable(boxes, frame.image_size)

    def report(
        self,
        table: TrackTable,
        step: TimeStep,
        frame: Detections,
        boxes: np.ndarray,
        is_shown: np.ndarray,
        ended: EndedTracks = NONE_ENDED,
    ) -> Tracks:
        if self.clip_boxes and frame.image_size is not None:
            boxes = boxes.clip(0, np.tile(frame.image_size, 2))
        width, height = box_sizes(boxes).T
        is_shown = is_shown & (table.ids > 0) & (width * height > self.min_area)
        if self.max_aspect is not None:
            is_shown &= width <= self.max_aspect * height
        rows = np.flatnonzero(is_shown)
        rows = rows[table.ids[rows].argsort()]
        index = np.where(table.misses[rows] == 0, table.detection_index[rows], -1)
        columns = (table.ids[rows], boxes[rows], table.probabilities[rows], table.labels[rows], index)
        return Tracks(step.frame, *columns, time=step.time, ended=ended, source=frame.source)
