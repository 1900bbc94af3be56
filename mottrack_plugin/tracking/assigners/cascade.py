"""RelationTrack's assignment: a cascade of Hungarian matches."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs
from ..cues.geometry import predicted_iou
from ..part import option
from ..table import TrackTable
from .base import Assigner
from .solvers import best_pairs


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class CascadeAssigner(Assigner):
    """Each match takes what the ones before it left. The defaults are FairMOT's.

    1. Confirmed tracks, lost ones too, with strong detections, by the cues' gains.
    2. Tracks seen in the last frame with strong detections, by 1 - IoU.
    3. The same with weak detections.
    4. Tentative tracks with strong detections, by 1 - IoU.

    Args:
        strong_score: Detections below it are weak.
        overlap_limit, tentative_limit: The highest 1 - IoU in matches 2 and 3, and in match 4.
    """

    strong_score: float = option(high=1)
    overlap_limit: float = option(0.5, search=(0.2, 0.9))
    tentative_limit: float = option(0.7)

    def choose(
        self, table: TrackTable, detections: Detections, pairs: Pairs, gains: np.ndarray
    ) -> np.ndarray:
        (rows, columns), distance = pairs, 1 - predicted_iou(table, detections, pairs)
        is_confirmed, is_strong = table.ids > 0, detections.scores >= self.strong_score
        was_seen = is_confirmed & (table.misses == 1)
        matches = (
            (is_confirmed, is_strong, gains),
            (was_seen, is_strong, self.overlap_limit - distance),
            (was_seen, ~is_strong, self.overlap_limit - distance),
            (~is_confirmed, is_strong, self.tentative_limit - distance),
        )
        is_free_track, is_free_detection = np.ones_like(is_confirmed), np.ones_like(is_strong)
        chosen = []
        for tracks, candidates, gain in matches:
            is_open = (tracks & is_free_track)[rows] & (candidates & is_free_detection)[columns]
            chosen.append(best_pairs(rows, columns, np.where(is_open, gain, 0)))
            is_free_track[rows[chosen[-1]]] = is_free_detection[columns[chosen[-1]]] = False
        return np.sort(np.concatenate(chosen))
