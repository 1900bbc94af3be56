"""The default tracker, and the same without appearance."""

from typing import Any, ClassVar

import numpy as np
import torch
from mmdet.registry import MODELS

from ...association.assignment import Pairs
from ...association.fusion import Fusion
from ...association.records import Detections
from .samples import SampleTracker
from .with_scorer import TrackerWithScorer


@MODELS.register_module()
class MotionTracker(Fusion, SampleTracker):
    """Takes the options of ``Fusion`` and ``LifeCycle``."""


@MODELS.register_module()
class FusionTracker(Fusion, TrackerWithScorer):
    """Adds the Bilinear LSTM's verdict, pooled over all tracks. Takes the options of its base classes."""

    TUNABLE: ClassVar = Fusion.TUNABLE | {"appearance_weight": (0.2, 3.0)}

    def __init__(self, appearance_weight: float = 1.3, **options: Any) -> None:
        super().__init__(appearance_weight=appearance_weight, **options)
        # Embeddings are a bonus of the detector's own pass, and no reason to run it for other boxes.
        self.needs_embeddings = self.own_scorer.encoder.crop_size is None

    @torch.no_grad()
    def appearance_odds(self, looks: np.ndarray, detections: Detections, pairs: Pairs) -> np.ndarray:
        memory, candidates = self.scorer.tensor(looks), self._as_candidates(detections)
        return self.scorer(memory, self.table, candidates, pairs, head="appearance").cpu().numpy()

    @torch.no_grad()
    def next_looks(self, looks: np.ndarray | None, detections: Detections) -> np.ndarray:
        if looks is None:
            looks = np.zeros((len(detections), self.scorer.appearance.state_size))
        return (
            self.scorer.appearance.step(*map(self.scorer.tensor, (looks, detections.embeddings)))
            .cpu()
            .numpy()
        )
