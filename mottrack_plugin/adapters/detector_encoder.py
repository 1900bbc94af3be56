"""A trained RelationTrack as the encoder of a pair scorer."""

from functools import cached_property

import numpy as np
import torch
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor

from ..config_files import load_config
from ..errors import InputError
from ..perception.torch_detector import TorchDetector


@MODELS.register_module()
class DetectorEncoder(BaseModule):
    """The embeddings of a trained RelationTrack, which stays outside this module's weights.

    Embeddings mean something only under the weights that made them, so their fingerprint is kept.

    Args:
        config, checkpoint: That model. Without a checkpoint, the config's starter weights.
    """

    crop_size = None
    trained_on: Tensor

    def __init__(self, config: str, checkpoint: str | None = None, channels: int = 128) -> None:
        super().__init__()
        self.config = config
        self.checkpoint = checkpoint
        self.out_channels = channels
        self.precision = "auto"
        self.register_buffer("trained_on", torch.zeros(32, dtype=torch.uint8))

    def init_weights(self) -> None:
        self.trained_on.copy_(torch.tensor(list(bytes.fromhex(self._detector.fingerprint))))

    def encode(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        if self._detector.fingerprint != self.fingerprint():
            raise InputError(
                f"this scorer was trained on other weights than {self.checkpoint or self.config}'s"
            )
        embeddings = self._detector.embed(image, boxes)
        if embeddings is None:
            raise InputError(f"{self.config}: the model gives no embeddings; it must be a RelationTrack")
        return embeddings

    def fingerprint(self) -> str:
        return bytes(self.trained_on.tolist()).hex()

    @cached_property
    def _detector(self) -> TorchDetector:
        return TorchDetector(
            load_config(self.config), self.checkpoint, str(self.trained_on.device), self.precision
        )
