"""A track's class, for detectors whose label for one object can change."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs
from ..part import option
from ..table import TrackTable
from .base import Cue

# Votes are counted for so many labels. A further one takes the place of the rarest.
_COUNTED_LABELS = 4


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class ClassCue(Cue):
    """A track has the label that its detections had most. One with another label costs ``class_penalty``.

    Args:
        match_across_classes: False leaves this cue out, so that another label bars a match.
        class_penalty: Raising it asks a box of another class to fit better before it continues a track.
    """

    match_across_classes: bool = True
    class_penalty: float = option(3.0)
    weighs_classes = True

    @property
    def is_active(self) -> bool:
        return self.match_across_classes

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        return -self.class_penalty * (table.labels[pairs[0]] != detections.labels[pairs[1]])

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        """The track's own label has all the hits that these others do not."""
        labels, votes = np.zeros((2, len(detections), _COUNTED_LABELS - 1), dtype=np.int64)
        return {"other_labels": labels, "other_votes": votes}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        differs = table.labels[rows] != detections.labels
        if not differs.any():
            return
        rows, new = rows[differs], detections.labels[differs]
        labels, votes = table.state["other_labels"], table.state["other_votes"]
        own_votes = table.hits[rows] - votes[rows].sum(axis=1)
        slots = np.where(labels[rows] == new[:, None], -1, votes[rows]).argmin(axis=1)
        labels[rows, slots] = new
        votes[rows, slots] += 1
        wins = votes[rows, slots] > own_votes
        rows, slots = rows[wins], slots[wins]
        labels[rows, slots], votes[rows, slots] = table.labels[rows], own_votes[wins]
        table.labels[rows] = new[wins]
