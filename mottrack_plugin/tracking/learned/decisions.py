"""Acting on the network's answers, which ``LearnedCue`` has left in the table."""

import math
from dataclasses import dataclass, field

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ..clock import TIME_TOLERANCE
from ..part import ABOVE_ZERO, option
from ..reporting import BoxReporter
from ..rules import Rule
from ..table import TrackTable
from .cue import BIRTH_ODDS


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LearnedRule(Rule):
    """Starts, confirms and ends tracks by the network's probabilities.

    Args:
        birth_threshold: That a left-over detection is an object, for it to start a tentative track.
        confirm_threshold: That a tentative track's box is right, for it to get an id. Raising it trades
            false tracks for late ones.
        return_threshold: That a lost track's object will be detected again, for the track to be kept.
    """

    birth_threshold: float = option(0.05, ABOVE_ZERO, 1 - ABOVE_ZERO)
    confirm_threshold: float = option(0.6, ABOVE_ZERO, 1 - ABOVE_ZERO, search=(0.3, 0.95))
    return_threshold: float = option(0.01, ABOVE_ZERO, 1 - ABOVE_ZERO, search=(0.001, 0.2))

    def may_start(self, detections: Detections, unmatched: np.ndarray) -> np.ndarray:
        return unmatched[detections.features[BIRTH_ODDS][unmatched] >= _log_odds(self.birth_threshold)]

    def may_confirm(self, table: TrackTable) -> np.ndarray:
        return (table.misses == 0) & (table.state["report_odds"] >= _log_odds(self.confirm_threshold))

    def is_redundant(self, table: TrackTable, is_over: np.ndarray) -> np.ndarray:
        return (table.misses > 0) & (table.state["return_odds"] < _log_odds(self.return_threshold))


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LearnedReporter(BoxReporter):
    """Reports the network's box for each track, with or without a detection, if that box is likely right.

    Args:
        report_threshold: The probability that it needs. Raising it trades false positives for misses.
        sure_score: A track that takes a detection of this score is always reported.
        coast_seconds: For how long at most a track is reported without a detection. A frame without any
            detections has no tracks.
    """

    report_threshold: float = option(0.5, ABOVE_ZERO, 1 - ABOVE_ZERO, search=(0.2, 0.8))
    sure_score: float = option(0.88, high=1)
    coast_seconds: float = option(1.0)
    # The network decides how far each box follows its detection.
    detection_share: float = field(default=0.0, init=False)

    def boxes(self, table: TrackTable) -> np.ndarray:
        if not len(table):
            return table.boxes
        is_smooth = (table.misses > 0) | self.smooth_boxes
        return np.where(is_smooth[:, None], table.state["report_boxes"], table.last_boxes)

    def shows(self, table: TrackTable, frame: Detections) -> np.ndarray:
        if not len(table) or not len(frame):
            return np.zeros(len(table), dtype=bool)
        is_likely = table.state["report_odds"] >= _log_odds(self.report_threshold)
        is_likely |= (table.misses == 0) & (table.scores >= self.sure_score)
        is_recent = table.lost_seconds <= self.coast_seconds + TIME_TOLERANCE
        return is_likely & is_recent & self.is_in_view(table.state["report_boxes"], frame)


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
