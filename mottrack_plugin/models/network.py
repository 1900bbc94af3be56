"""A trained detector, applied to single images."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.models import BaseDetector
from mmdet.registry import MODELS
from mmengine.config import Config
from mmengine.dataset import Compose
from mmengine.device import get_device
from mmengine.registry import DefaultScope

from ..association.records import Detections, View
from ..config_files import find_checkpoint, starter_weights
from ..errors import InputError
from .checkpoints import fingerprint, load_weights, read_checkpoint
from .mot.relationtrack import Glance, RelationTrack
from .trackers.samples import to_detections


class Network:
    """A config's RelationTrack or mmdet detector, with its weights, behind the config's test pipeline."""

    def __init__(
        self, cfg: Config, checkpoint: str | Path | None, device: str | None, precision: str | None
    ) -> None:
        where, path = usable_device(device), find_checkpoint(checkpoint or starter_weights(cfg))
        with DefaultScope.overwrite_default_scope("mmdet"):
            self.model = MODELS.build({key: value for key, value in cfg.model.items() if key != "tracker"})
            if not isinstance(self.model, RelationTrack | BaseDetector):
                raise InputError(f"{cfg.filename}: the model is neither a RelationTrack nor a detector")
            self.pipeline = Compose(image_pipeline(cfg.test_dataloader.dataset))
        load_weights(self.model, read_checkpoint(path)["state_dict"], path, allow_partial=False)
        self.fingerprint = fingerprint(self.model)
        self.num_classes = max(getattr(each, "num_classes", 1) for each in self.model.modules())
        self.model.to(where).eval()
        if isinstance(self.model, RelationTrack):
            self.model = self.model.for_inference()
            self.model.precision = precision or self.model.precision

    @torch.no_grad()
    def look(self, image: np.ndarray, detect: bool) -> tuple[Detections | None, View]:
        """The image's detections, if asked for, and a view that embeds other boxes from the same pass."""
        packed = self.pipeline({"img": image, "img_id": 0})
        data = {key: [value] for key, value in packed.items()}
        view = View(image.shape[1::-1], lambda: image)
        if not isinstance(self.model, RelationTrack):
            return to_detections(self.model.test_step(data)[0].pred_instances) if detect else None, view
        batch = self.model.data_preprocessor(data)
        glance = Glance(self.model, batch["inputs"][0, 0], batch["data_samples"][0][0])
        detections = to_detections(glance.detect()) if detect else None
        return detections, View(view.size, view.read_image, glance.embed, self.fingerprint)


def usable_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or get_device()).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name!r} is not available: {str(error).splitlines()[0]}") from error


def image_pipeline(dataset: dict[str, Any]) -> list[dict[str, Any]]:
    """The dataset's transforms, for an image that is in memory and has no annotations."""
    while "pipeline" not in dataset:
        dataset = dataset["dataset"]
    return [{"type": "LoadFrame"}, *(step for step in dataset["pipeline"] if "Load" not in str(step["type"]))]
