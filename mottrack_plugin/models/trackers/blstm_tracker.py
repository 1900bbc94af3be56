"""The Bilinear LSTM tracker with multi-track pooling."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from mmengine.registry import DefaultScope
from scipy.special import expit

from ...association.assignment import Pairs
from ...association.boxes import pairwise_iou
from ...association.records import Detections
from ...association.scored import ScoredAssociation
from ...association.table import TrackTable
from ...config_files import load_config, starter_weights
from ...errors import InputError, require_range
from ..checkpoints import load_weights, read_checkpoint
from ..network import usable_device
from ..scorers.pair_scorer import Candidates, PairScorer
from .samples import SampleTracker

logger = logging.getLogger(__name__)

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
class BilinearLSTMTracker(ScoredAssociation, SampleTracker):
    """Tracks with a trained ``PairScorer``. It also takes the options of its base classes.

    It loads its own weights, which stay out of the state dict of the model that it serves.

    Args:
        scorer, checkpoint: The config that trained the scorer, by name or path, and its weights;
            by default that config's starter weights.
        embedding_scorer, embedding_checkpoint: The same for a scorer trained on RelationTrack's
            embeddings. It takes over whenever the detector has the weights that it was trained on.
        head: Whose classifier decides: ``joint``, ``appearance`` or ``motion``.
        extend_seconds: A track without a detection is reported for so long at its predicted box,
            if no detection covers that and the classifier still sees the track in it.
        extend_iou: A detection that overlaps more covers the spot.
        extend_threshold: The probability that an extension needs.
        correct_boxes: Refine those boxes first, if the scorer has a corrector.
    """

    needs_frames = True

    def __init__(
        self,
        scorer: str | PairScorer = "blstm_mtp_r18_mot17",
        checkpoint: str | Path | None = None,
        embedding_scorer: str | None = None,
        embedding_checkpoint: str | Path | None = None,
        head: str = "joint",
        extend_seconds: float = 0.0,
        extend_iou: float = 0.5,
        extend_threshold: float = 0.5,
        correct_boxes: bool = True,
        device: str | None = None,
        precision: str = "auto",
        **association: Any,
    ) -> None:
        super().__init__(**(_PRESET | association))
        self.head = head
        self.extend_seconds = require_range("extend_seconds", extend_seconds, 0)
        self.extend_iou = require_range("extend_iou", extend_iou, 0, 1)
        self.extend_threshold = require_range("extend_threshold", extend_threshold, 0, 1)
        self.correct_boxes = correct_boxes
        self.own_scorer = (
            scorer if isinstance(scorer, PairScorer) else _load(scorer, checkpoint, device, precision)
        )
        self.embedding_scorer = embedding_scorer and _load(
            embedding_scorer, embedding_checkpoint, device, precision
        )
        self.scorer = self.own_scorer
        self.needs_embeddings = bool(embedding_scorer) or self.own_scorer.encoder.crop_size is None

    def reset(self, frame_rate: float = 30.0, score_range: tuple[float, float] | None = None) -> None:
        super().reset(frame_rate, score_range)
        self._takes_views_features: bool | None = None

    @torch.no_grad()
    def describe(self, detections: Detections) -> Detections:
        if self._takes_views_features is None:
            self._choose_scorer()
        has_features = self._takes_views_features and detections.embeddings.shape[1] > 0
        features = detections.embeddings if has_features else self._features(detections.boxes)
        return replace(detections, embeddings=self._looks(features))

    @torch.no_grad()
    def log_odds(
        self, table: TrackTable, detections: Detections, pairs: Pairs, rivals: np.ndarray
    ) -> np.ndarray:
        memory, candidates = self.scorer.tensor(table.memory), self._candidates(detections)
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
    def extend(self, rows: np.ndarray, detections: Detections) -> tuple[np.ndarray, np.ndarray]:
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

    def _choose_scorer(self) -> None:
        embedder = self.view.embedder
        self.scorer = self.own_scorer
        if self.embedding_scorer and self.embedding_scorer.encoder.fingerprint() == embedder:
            self.scorer = self.embedding_scorer
        elif self.embedding_scorer:
            logger.warning("the embedding scorer was trained on other detector weights; using crops instead")
        self._takes_views_features = embedder is not None and self.scorer.encoder.fingerprint() == embedder

    def _features(self, boxes: np.ndarray) -> np.ndarray:
        if not len(boxes):
            return np.zeros((0, self.scorer.encoder.out_channels), dtype=np.float32)
        if self._takes_views_features and self.view.embed is not None:
            return self.view.embed(boxes)
        if self.view.read_image is None:
            raise InputError("BilinearLSTMTracker needs the frames; only the motion tracker works without")
        return self.scorer.encoder.encode(self.view.read_image(), boxes)

    def _looks(self, features: np.ndarray) -> np.ndarray:
        return self.scorer.embed(self.scorer.tensor(features)).cpu().numpy()

    @torch.no_grad()
    def _remember(self, memory: np.ndarray, rows: np.ndarray, detections: Detections) -> np.ndarray:
        return (
            self.scorer.remember(self.scorer.tensor(memory), rows, self._candidates(detections)).cpu().numpy()
        )

    def _candidates(self, detections: Detections) -> Candidates:
        if self.view.size is None:
            raise InputError("BilinearLSTMTracker needs the frame's size")
        looks = self.scorer.tensor(detections.embeddings)
        return Candidates(looks, detections.boxes, self.view.size, self.frame_rate)


def _load(config: str, checkpoint: str | Path | None, device: str | None, precision: str) -> PairScorer:
    cfg = load_config(config)
    if "scorer" not in cfg.get("model", {}):
        raise InputError(f"{cfg.filename}: has no `model.scorer`")
    with DefaultScope.overwrite_default_scope("mmdet"):
        scorer = MODELS.build(cfg.model.scorer)
    path = Path(checkpoint or starter_weights(cfg))
    weights = {
        key.removeprefix("scorer."): value for key, value in read_checkpoint(path)["state_dict"].items()
    }
    load_weights(scorer, weights, path, allow_partial=False)
    scorer.encoder.precision = precision
    return scorer.to(usable_device(device)).eval()
