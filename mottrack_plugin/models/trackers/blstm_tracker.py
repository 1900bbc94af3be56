"""The Bilinear LSTM tracker with multi-track pooling."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from scipy.special import expit

from ...association.assignment import Pairs
from ...association.boxes import pairwise_iou
from ...association.life_cycle import Extensions
from ...association.records import Detections
from ...association.scored import ScoredAssociation
from ...association.table import TrackTable
from ...errors import require_range
from ..scorers.pair_scorer import PairScorer
from .with_scorer import TrackerWithScorer

_PRESET: dict[str, Any] = {
    "assignment": "hungarian",
    "threshold": 0.3,
    "min_score": 0.1,
    "strong_score": 0.6,
    "birth_score": 0.7,
    "weak_weight": 0.1,
    "overlap_weight": 4.0,
    "kalman": "width",
}


@MODELS.register_module()
class BilinearLSTMTracker(ScoredAssociation, TrackerWithScorer):
    """Tracks with a trained ``PairScorer``. It also takes the options of its base classes.

    Args:
        head: Whose classifier decides: ``joint``, ``appearance`` or ``motion``.
        extend_seconds: A track without a detection is reported for so long at its predicted box,
            if no detection covers that and the classifier still sees the track in it.
        extend_iou: A detection that overlaps more covers the spot.
        extend_threshold: The probability that an extension needs.
        correct_boxes: Refine those boxes first, if the scorer has a corrector.
    """

    def __init__(
        self,
        scorer: str | PairScorer = "blstm_mtp_r18_mot17",
        head: str = "joint",
        extend_seconds: float = 0.0,
        extend_iou: float = 0.5,
        extend_threshold: float = 0.5,
        correct_boxes: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(scorer=scorer, **(_PRESET | options))
        self.head = head
        self.extend_seconds = require_range("extend_seconds", extend_seconds, 0)
        self.extend_iou = require_range("extend_iou", extend_iou, 0, 1)
        self.extend_threshold = require_range("extend_threshold", extend_threshold, 0, 1)
        self.correct_boxes = correct_boxes

    @torch.no_grad()
    def log_odds(
        self, table: TrackTable, detections: Detections, pairs: Pairs, rivals: np.ndarray
    ) -> np.ndarray:
        memory, candidates = self.scorer.tensor(table.memory), self._as_candidates(detections)
        pool = None if rivals.all() else rivals[:, None]
        return self.scorer(memory, table, candidates, pairs, self.head, pool).cpu().numpy()

    def first_memory(self, detections: Detections) -> np.ndarray:
        blank = np.zeros((len(detections), self.scorer.memory_size), dtype=np.float32)
        return self._remember(blank, np.arange(len(detections)), detections)

    def next_memory(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> np.ndarray:
        memory = self._remember(table.memory, rows, detections)
        # A weak detection is mostly a hidden person, whose crop shows someone else.
        weak, looks = rows[detections.scores < self.strong_score], slice(self.scorer.appearance.state_size)
        memory[weak, looks] = table.memory[weak, looks]
        return memory

    @torch.no_grad()
    def extend(self, rows: np.ndarray, detections: Detections) -> Extensions:
        table = self.table
        lost = np.setdiff1d(
            np.flatnonzero((table.ids > 0) & (table.misses <= self.extend_seconds * self.frame_rate)), rows
        )
        boxes = table.filtered_boxes()[lost]
        is_open = pairwise_iou(boxes, detections.boxes).max(axis=1, initial=0) <= self.extend_iou
        is_open &= Detections.of_boxes(boxes).is_usable(self.view.size)
        lost, boxes = lost[is_open], boxes[is_open]
        if not len(lost):
            return lost, boxes
        if self.correct_boxes and self.scorer.corrector is not None:
            features = self.scorer.tensor(self._features(boxes))
            boxes = self.scorer.corrector(features, self.scorer.tensor(boxes)).cpu().numpy().astype(float)
        # The detections stand beside the guesses, so that the classifier sees the crowd around them.
        looks = np.vstack([self._looks(self._features(boxes)), detections.embeddings])
        scene = replace(Detections.of_boxes(np.vstack([boxes, detections.boxes])), embeddings=looks)
        log_odds = self.log_odds(table, scene, (lost, np.arange(len(lost))), np.ones(len(table), dtype=bool))
        is_verified = expit(log_odds) > self.extend_threshold
        return lost[is_verified], boxes[is_verified]

    @torch.no_grad()
    def _remember(self, memory: np.ndarray, rows: np.ndarray, detections: Detections) -> np.ndarray:
        return (
            self.scorer.remember(self.scorer.tensor(memory), rows, self._as_candidates(detections))
            .cpu()
            .numpy()
        )
