"""A RelationTrack or an mmdet detector with its weights, applied to single images."""

from pathlib import Path

import numpy as np
import torch
from mmdet.models import BaseDetector
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData
from torch import Tensor

from ..config_files import network_of, weights_file
from ..errors import InputError
from ..models.checkpoints import fingerprint, load_weights, read_checkpoint
from ..models.mot.inference import TorchInference
from ..models.mot.relationtrack import RelationTrack
from ..models.precision import usable_device
from ..structures import Detections
from ..structures.detections import EMBEDDING
from .detectors import class_names_of
from .preprocessing import Preprocessing


class TorchDetector:
    """A ``Detector`` behind its config's test pipeline."""

    def __init__(
        self, cfg: Config, checkpoint: str | Path | None, device: str | None, precision: str | None
    ) -> None:
        where, path = usable_device(device), weights_file(cfg, checkpoint)
        with DefaultScope.overwrite_default_scope("mmdet"):
            self.model = MODELS.build(network_of(cfg))
        if not isinstance(self.model, RelationTrack | BaseDetector):
            raise InputError(f"{cfg.filename}: the model is neither a RelationTrack nor a detector")
        self.preprocess = Preprocessing(cfg)
        stored = read_checkpoint(path)
        load_weights(self.model, stored["state_dict"], path, allow_partial=False)
        self.fingerprint = fingerprint(self.model)
        count = max(getattr(each, "num_classes", 1) for each in self.model.modules())
        self.class_names = class_names_of(
            cfg, count, stored.get("meta", {}).get("dataset_meta", {}).get("classes")
        )
        self.model.to(where).eval()
        self.inference = None
        if isinstance(self.model, RelationTrack):
            self.model = self.model.for_inference()
            self.model.precision = precision or self.model.precision
            self.inference = TorchInference(self.model)

    @torch.no_grad()
    def detect(self, image: np.ndarray) -> Detections:
        if self.inference is None:
            return from_instances(self.model.test_step(self.preprocess(image))[0].pred_instances)
        return self.inference.detect(*self._input(image))

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
        return (
            None if self.inference is None else self.inference.embed(*self._input(image), boxes).cpu().numpy()
        )

    def _input(self, image: np.ndarray) -> tuple[Tensor, DetDataSample]:
        batch = self.model.data_preprocessor(self.preprocess(image))
        return batch["inputs"][0, 0], batch["data_samples"][0][0]


def from_instances(instances: InstanceData) -> Detections:
    arrays = instances.numpy()
    features = {EMBEDDING: arrays.embeddings} if "embeddings" in arrays else {}
    boxes, scores = arrays.bboxes.astype(float), arrays.scores.astype(float)
    return Detections.of(boxes, scores, arrays.labels.astype(np.int64), features=features)
