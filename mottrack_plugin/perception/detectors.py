"""What a stream asks of a detector, and how one is found from a config and a checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from mmdet.registry import DATASETS
from mmengine.config import Config

from ..config_files import MOT17_STARTER_MODEL, STARTER_MODEL, find_checkpoint, load_config
from ..devices import is_cpu
from ..errors import InputError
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


def class_names_of(cfg: Config, count: int, stored: Sequence[str] | None) -> tuple[str, ...]:
    """The names that the weights were saved with, or else the test dataset's, if there are ``count``."""
    dataset = cfg.test_dataloader.dataset
    for names in (stored, (dataset.get("metainfo") or {}).get("classes")):
        if names is not None and len(names) == count:
            return tuple(map(str, names))
    from .. import quiet_mmdet  # noqa: F401 (the registry is slow to load, so it is asked last)

    names = getattr(DATASETS.get(dataset.get("type", "")), "METAINFO", {}).get("classes") or ()
    return tuple(map(str, names if len(names) == count else range(count)))


def is_onnx(path: str | Path | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".onnx"


def implied_config(checkpoint: str | Path | None) -> Config:
    """The config that an export names, or else the starter model whose trunk the checkpoint fits."""
    if checkpoint is None:
        return load_config(STARTER_MODEL)
    if is_onnx(checkpoint):
        from .onnx_detector import exported_config

        return exported_config(Path(checkpoint))
    from ..models.checkpoints import read_checkpoint

    own, starter = (
        read_checkpoint(find_checkpoint(each))["state_dict"] for each in (checkpoint, STARTER_MODEL)
    )
    fits = all(key in own and own[key].shape == starter[key].shape for key in starter if ".backbone." in key)
    return load_config(STARTER_MODEL if fits else MOT17_STARTER_MODEL)


def load_detector(
    cfg: Config | None, checkpoint: str | Path | None, device: str | None, precision: str | None
) -> Detector:
    """Without a config, the one that the checkpoint implies. Without a checkpoint, starter weights."""
    from .int8_models import converted_detector, shipped_detector
    from .onnx_detector import open_export

    if checkpoint is not None and is_onnx(checkpoint):
        return open_export(cfg, Path(checkpoint), precision)
    cfg = cfg or implied_config(checkpoint)
    if precision == "int8":
        if not is_cpu(device or "cpu"):
            raise InputError(f"int8 runs on the CPU, not on {device}")
        return shipped_detector(cfg, checkpoint) or converted_detector(cfg, checkpoint)
    # Only the conversions that we ship are known to be as accurate as their weights.
    if precision in (None, "auto") and is_cpu(device) and (shipped := shipped_detector(cfg, checkpoint)):
        return shipped
    from .torch_detector import TorchDetector

    return TorchDetector(cfg, checkpoint, device, precision)
