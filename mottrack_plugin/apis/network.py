"""A trained model, applied to single images."""

from pathlib import Path

import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.dataset import Compose
from mmengine.device import get_device
from mmengine.registry import DefaultScope
from torch import Tensor

from ..association.records import Detections
from ..engine.checkpoints import load_weights, read_checkpoint
from ..errors import InputError
from ..models.mot.relationtrack import RelationTrack
from ..models.trackers.samples import to_detections

_WEIGHTS = Path(__file__).parents[1] / "weights"


class Network:
    """The config's model with its weights, behind the config's test pipeline."""

    def __init__(
        self, cfg: Config, checkpoint: str | Path | None, device: str | None, precision: str | None
    ) -> None:
        path = Path(checkpoint or _starter_weights(cfg))
        with DefaultScope.overwrite_default_scope("mmdet"):
            self.model = MODELS.build({**cfg.model, "tracker": None})
            self.pipeline = Compose(cfg.test_dataloader.dataset.pipeline)
        if not isinstance(self.model, RelationTrack):
            raise InputError(
                f"{cfg.filename}: the model is a {type(self.model).__name__}, not a RelationTrack"
            )
        load_weights(self.model, read_checkpoint(path)["state_dict"], path, allow_partial=False)
        self.model.precision = precision or self.model.precision
        self.model.to(_usable_device(device)).eval()

    @torch.inference_mode()
    def detect(self, image: np.ndarray) -> Detections:
        return to_detections(self.model.detect(*self._prepare(image)))

    @torch.inference_mode()
    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        inputs, sample = self._prepare(image)
        return self.model.embed(inputs, sample, inputs.new_tensor(boxes)).cpu().numpy()

    def _prepare(self, image: np.ndarray) -> tuple[Tensor, DetDataSample]:
        packed = self.pipeline({"img": image})
        batch = self.model.data_preprocessor({key: [value] for key, value in packed.items()})
        return batch["inputs"][0, 0], batch["data_samples"][0][0]


def _starter_weights(cfg: Config) -> Path:
    path = _WEIGHTS / f"{Path(cfg.filename).stem}.pth"
    if not path.exists():
        raise InputError(f"{cfg.filename}: no starter weights come with this config; give a checkpoint")
    return path


def _usable_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or get_device()).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name!r} is not available: {str(error).splitlines()[0]}") from error
