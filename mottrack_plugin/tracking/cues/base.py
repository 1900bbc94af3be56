"""What a tracker asks of a cue."""

from dataclasses import dataclass

import numpy as np

from ...structures import Detections
from ...structures.boxes import Pairs
from ..part import Part
from ..table import TrackTable


@dataclass(kw_only=True)
class Cue(Part):
    """The cues take turns to add to each pair's gain. A pair can be matched if its gain ends above 0.

    Attributes:
        weighs_classes: Unless a cue does, a track can take only detections with its own label.
    """

    weighs_classes = False

    def survey(self, table: TrackTable, detections: Detections, pairs: Pairs) -> None:
        """See a frame's candidate pairs before they are scored. It is called even if there are none."""

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        """What to add (P,) for each pair of a row of the table and a detection. Minus infinity bars it."""
        raise NotImplementedError

    def combine(
        self, gains: np.ndarray, table: TrackTable, detections: Detections, pairs: Pairs
    ) -> np.ndarray:
        """The gains after this cue. Override it for a cue that does more than add."""
        return gains + self.score(table, detections, pairs)
