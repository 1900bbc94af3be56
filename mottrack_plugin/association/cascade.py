"""RelationTrack's association: a cascade of Hungarian matches on embeddings and overlap."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError, require_range
from .assignment import Pairs, hungarian
from .boxes import pairwise_iou
from .kalman import GATE
from .life_cycle import LifeCycle
from .records import Detections
from .table import TrackTable


class Cascade(LifeCycle):
    """Each match takes what the ones before it left. The defaults are FairMOT's.

    1. Confirmed tracks, lost ones too, with strong detections, by the weighted mean of cosine
       distance, squared Mahalanobis distance and 1 - IoU.
    2. Tracks seen in the last frame with strong detections, by 1 - IoU.
    3. The same with weak detections, if ``min_score`` lets any in.
    4. Tentative tracks with strong detections, by 1 - IoU.

    Args:
        strong_score: Weaker detections only carry on tracks and leave their embeddings alone.
        embedding_weight, motion_weight, overlap_weight: The first match's terms. With an
            ``embedding_weight`` of 0 the tracker needs no frames.
        gate: The first match bars pairs beyond this squared Mahalanobis distance.
        first_limit, overlap_limit, tentative_limit: The highest cost in match 1, in 2 and 3, and in 4.
        momentum: The old embedding's share in a track's running average.
    """

    TUNABLE: ClassVar = LifeCycle.TUNABLE | {
        "strong_score": (0.2, 0.9),
        "first_limit": (0.2, 0.9),
        "overlap_limit": (0.2, 0.9),
        "momentum": (0.5, 0.99),
    }

    def __init__(
        self,
        strong_score: float = 0.4,
        embedding_weight: float = 0.98,
        motion_weight: float = 0.02,
        overlap_weight: float = 0.0,
        gate: float | None = GATE,
        first_limit: float = 0.4,
        overlap_limit: float = 0.5,
        tentative_limit: float = 0.7,
        momentum: float = 0.9,
        **life_cycle: Any,
    ) -> None:
        super().__init__(**life_cycle)
        self.strong_score = require_range("strong_score", strong_score, 0, 1)
        total = require_range(
            "the sum of the weights", embedding_weight + motion_weight + overlap_weight, 1e-6
        )
        self.embedding_weight = embedding_weight / total
        self.motion_weight = motion_weight / total
        self.overlap_weight = overlap_weight / total
        self.gate = gate
        self.first_limit = first_limit
        self.overlap_limit = overlap_limit
        self.tentative_limit = tentative_limit
        self.momentum = require_range("momentum", momentum, 0, 1)
        self.needs_frames = self.needs_embeddings = embedding_weight != 0

    def describe(self, detections: Detections) -> Detections:
        if not self.needs_embeddings or detections.embeddings.shape[1] or not len(detections):
            return detections
        if self.view.embed is None:
            raise InputError(
                "this tracker needs the embeddings of a RelationTrack model; try blstm or motion"
            )
        return replace(detections, embeddings=self.view.embed(detections.boxes))

    def associate(self, detections: Detections) -> Pairs:
        table = self.table
        barred = np.where(table.labels[:, None] == detections.labels, 0, np.inf)
        apart = 1 - pairwise_iou(table.filtered_boxes(), detections.boxes)
        is_confirmed, is_strong = table.ids > 0, detections.scores >= self.strong_score
        was_seen = is_confirmed & (table.misses == 1)
        matches = (
            (is_confirmed, is_strong, self._first_cost(detections, apart), self.first_limit),
            (was_seen, is_strong, apart, self.overlap_limit),
            (was_seen, ~is_strong, apart, self.overlap_limit),
            (~is_confirmed, is_strong, apart, self.tentative_limit),
        )
        partner = np.full(len(table), -1)
        is_free = np.ones(len(detections), dtype=bool)
        for tracks, candidates, cost, limit in matches:
            rows, columns = np.flatnonzero(tracks & (partner < 0)), np.flatnonzero(candidates & is_free)
            block = np.ix_(rows, columns)
            first, second = hungarian(cost[block] + barred[block], limit)
            partner[rows[first]] = columns[second]
            is_free[columns[second]] = False
        return np.flatnonzero(partner >= 0), partner[partner >= 0]

    def first_memory(self, detections: Detections) -> np.ndarray:
        return detections.embeddings if self.needs_embeddings else np.zeros((len(detections), 0))

    def next_memory(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> np.ndarray:
        memory = table.memory.copy()
        if len(rows):
            share = (1 - self.momentum) * (detections.scores[:, None] >= self.strong_score)
            average = (1 - share) * memory[rows] + share * self.first_memory(detections)
            memory[rows] = average / np.maximum(np.linalg.norm(average, axis=1, keepdims=True), 1e-12)
        return memory

    def _first_cost(self, detections: Detections, apart: np.ndarray) -> np.ndarray:
        distance = self.table.kalman.squared_mahalanobis(self.table.motion, detections.boxes)
        cost = self.motion_weight * distance + self.overlap_weight * apart
        if self.needs_embeddings:
            cost += self.embedding_weight * (1 - self.table.memory @ detections.embeddings.T)
        return cost if self.gate is None else np.where(distance > self.gate, np.inf, cost)
