"""What the trackers with a trained ``PairScorer`` share: loading it, and finding each box's looks."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from mmengine.registry import DefaultScope

from ...association.records import NO_VIEW, Detections, Tracks, View
from ...config_files import load_config, starter_weights
from ...errors import InputError
from ..checkpoints import load_weights, read_checkpoint
from ..folding import fold_norms
from ..network import usable_device
from ..scorers.pair_scorer import Candidates, PairScorer
from .samples import SampleTracker

logger = logging.getLogger(__name__)


class TrackerWithScorer(SampleTracker):
    """Loads its own weights, which stay out of the state dict of the model that it serves.

    Args:
        scorer, checkpoint: The config that trained the scorer, by name or path, and its weights;
            by default that config's starter weights.
        embedding_scorer, embedding_checkpoint: The same for a scorer trained on RelationTrack's
            embeddings. It takes over whenever the detector has the weights that it was trained on.
    """

    needs_frames = True

    def __init__(
        self,
        scorer: str | PairScorer = "blstm_mtp_r18_mot17",
        checkpoint: str | Path | None = None,
        embedding_scorer: str | None = None,
        embedding_checkpoint: str | Path | None = None,
        device: str | None = None,
        precision: str = "auto",
        **life_cycle: Any,
    ) -> None:
        super().__init__(**life_cycle)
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

    def update(self, detections: Detections, view: View = NO_VIEW) -> Tracks:
        if view.is_described and self._takes_views_features is None:
            self._choose_scorer(view.embedder)
        return super().update(detections, view)

    @torch.no_grad()
    def describe(self, detections: Detections) -> Detections:
        if self._takes_views_features is None:
            self._choose_scorer(self.view.embedder)
        has_features = self._takes_views_features and detections.embeddings.shape[1] > 0
        features = detections.embeddings if has_features else self._features(detections.boxes)
        return replace(detections, embeddings=self._looks(features))

    def _choose_scorer(self, embedder: str | None) -> None:
        self.scorer = self.own_scorer
        if self.embedding_scorer and self.embedding_scorer.encoder.fingerprint() == embedder:
            self.scorer = self.embedding_scorer
        elif self.embedding_scorer and self.needs_embeddings:
            logger.warning("the embedding scorer was trained on other detector weights; using crops instead")
        self._takes_views_features = embedder is not None and self.scorer.encoder.fingerprint() == embedder

    def _features(self, boxes: np.ndarray) -> np.ndarray:
        if not len(boxes):
            return np.zeros((0, self.scorer.encoder.out_channels), dtype=np.float32)
        if self._takes_views_features and self.view.embed is not None:
            return self.view.embed(boxes)
        if self.view.read_image is None:
            raise InputError(f"{type(self).__name__} needs the frames; only the motion tracker works without")
        return self.scorer.encoder.encode(self.view.read_image(), boxes)

    def _looks(self, features: np.ndarray) -> np.ndarray:
        return self.scorer.embed(self.scorer.tensor(features)).cpu().numpy()

    def _as_candidates(self, detections: Detections) -> Candidates:
        if self.view.size is None:
            raise InputError(f"{type(self).__name__} needs the frame's size")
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
    return fold_norms(scorer.to(usable_device(device)).eval())
