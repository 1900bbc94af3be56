"""What a stream asks of a detector, and how one is found from a config and a checkpoint."""

from pathlib import Path
from typing import Protocol

import numpy as np
from mmengine.config import Config

from ..config_files import STARTER_MODEL, load_config
from ..structures import Detections


class Detector(Protocol):
    """Weights without state. Images are BGR.

    Attributes:
        fingerprint: A hash of the weights. Embeddings mean something only under those that made them.
        class_names: One for each label.
    """

    fingerprint: str
    class_names: tuple[str, ...]

    def detect(self, image: np.ndarray) -> Detections:
        """With ``features["embedding"]``, if the detector has embeddings."""

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
        """Embeddings (N, D) for boxes from elsewhere, or ``None`` if the detector has none."""


def is_onnx(path: str | Path | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".onnx"


def load_detector(
    cfg: Config | None, checkpoint: str | Path | None, device: str | None, precision: str | None
) -> Detector:
    """Without a config, that of the starter model or of an export. Without a checkpoint, starter weights."""
    if checkpoint is not None and is_onnx(checkpoint):
        from .onnx_detector import OnnxDetector

        return OnnxDetector(cfg, Path(checkpoint), precision)
    from .torch_detector import TorchDetector

    return TorchDetector(cfg or load_config(STARTER_MODEL), checkpoint, device, precision)
