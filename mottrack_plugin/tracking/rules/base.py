"""What a tracker asks of a life-cycle rule."""

from dataclasses import dataclass

import numpy as np

from ...structures import Detections
from ...structures.boxes import NO_PAIRS, Pairs
from ..part import Part
from ..table import TrackTable

Extensions = tuple[np.ndarray, np.ndarray]  # Rows of the table, and the boxes to report for them.
NO_EXTENSIONS: Extensions = (np.zeros(0, dtype=np.int64), np.zeros((0, 4)))


@dataclass(kw_only=True)
class Rule(Part):
    """A rule overrides the questions that it has a view on. A track starts or is confirmed if all rules
    allow it, and is ended or extended if any rule asks for it. An answer is (M,), or one for all.
    """

    def is_skipped(self, detections: Detections) -> bool:
        """Whether the detector did not run on this frame, though it was given as one with detections."""
        return False

    def may_match(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray | bool:
        """Which pairs (P,) may be matched."""
        return True

    def rematch(
        self, table: TrackTable, detections: Detections, matches: Pairs, unmatched: np.ndarray
    ) -> Pairs:
        """Further matches, of tracks outside ``matches`` with ``unmatched`` detections."""
        return NO_PAIRS

    def may_start(self, detections: Detections, unmatched: np.ndarray) -> np.ndarray:
        """Those of the rows ``unmatched`` that may start a track."""
        return unmatched

    def may_confirm(self, table: TrackTable) -> np.ndarray | bool:
        """Which tracks have been seen enough to get an id."""
        return True

    def is_over(self, table: TrackTable) -> np.ndarray | bool:
        """Which tracks end, each judged alone."""
        return False

    def is_redundant(self, table: TrackTable, is_over: np.ndarray) -> np.ndarray | bool:
        """Which tracks end because of another that goes on."""
        return False

    def extend(self, table: TrackTable, matched: np.ndarray, detections: Detections) -> Extensions:
        """Which tracks other than the rows ``matched`` to report all the same. No state may change."""
        return NO_EXTENSIONS
