"""The pair scorer as a model that mmengine's Runner trains and tests."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.structures import TrackDataSample
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModel
from torch import Tensor

from ...errors import InputError
from ...formats.episodes import BoxBatch, Episode
from ..losses.contrastive import contrastive_loss
from .episode_player import EpisodePlayer


@MODELS.register_module()
class BilinearLSTMTrack(BaseModel):
    """Trains a ``PairScorer`` in the stages of ``StagedTrainLoop``, and tracks the dataset's detections.

    Args:
        new_track_prob: How often a detection's own track is hidden from the others' pool.
        miss_prob: How often a detection is left out of a scored frame, so that its track has to
            refuse all the others.
    """

    def __init__(
        self,
        scorer: dict[str, Any],
        tracker: dict[str, Any],
        loss_pairs: dict[str, Any] | None = None,
        new_track_prob: float = 0.1,
        miss_prob: float = 0.0,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.scorer = MODELS.build(scorer)
        self.loss_pairs = MODELS.build(loss_pairs or {"type": "mmdet.FocalPairLoss"})
        self.tracker = MODELS.build({**tracker, "scorer": self.scorer})
        self.new_track_prob = new_track_prob
        self.miss_prob = miss_prob
        self.player = EpisodePlayer(self.scorer)
        self.stage = "joint"
        self.hard_mining = False

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        # A frozen encoder keeps its batch statistics too, or the stored features would go stale.
        self.scorer.encoder.train(
            mode and any(each.requires_grad for each in self.scorer.encoder.parameters())
        )
        return self

    def forward(self, inputs: Any, data_samples: Any = None, mode: str = "predict") -> Any:
        if mode == "loss":
            # Only the encoder gains from mixed precision, and it switches that on itself.
            with torch.autocast(next(self.parameters()).device.type, enabled=False):
                return {"loss": torch.stack([self._loss(item) for item in inputs]).mean()}
        if mode == "predict":
            return self._predict(data_samples)
        raise InputError(f"BilinearLSTMTrack has no mode {mode!r}; it has loss and predict")

    def _loss(self, item: Episode | BoxBatch) -> Tensor:
        scorer = self.scorer
        batch = item.batch if isinstance(item, Episode) else item
        features = scorer.tensor(batch.appearance)
        features = features if features.ndim == 2 else scorer.encoder(features)
        if isinstance(item, Episode):
            return self._episode_loss(item, scorer.embed(features))
        if self.stage == "identity":
            return contrastive_loss(scorer.embed(features), scorer.tensor(batch.identities))
        return scorer.corrector.loss(features, scorer.tensor(batch.boxes), scorer.tensor(batch.true_boxes))

    def _episode_loss(self, episode: Episode, embeddings: Tensor) -> Tensor:
        frames = list(self.player.play(episode, embeddings, self.stage, self.new_track_prob, self.miss_prob))
        if not frames:
            # Nothing to score, yet the step needs a gradient.
            return 0 * torch.stack([each.sum() for each in self.parameters()]).sum()
        is_same = self.scorer.tensor(np.concatenate([frame.is_same for frame in frames]))
        return self.loss_pairs(torch.cat([frame.log_odds for frame in frames]), is_same, self.hard_mining)

    def _predict(self, videos: Sequence[TrackDataSample]) -> Sequence[TrackDataSample]:
        for video in videos:
            for sample in video.video_data_samples:
                if "pred_instances" not in sample and "source_image" not in sample:
                    raise InputError("BilinearLSTMTrack has no detector; give the dataset `detections`")
                sample.pred_track_instances = self.tracker.track(data_sample=sample)
        return videos
