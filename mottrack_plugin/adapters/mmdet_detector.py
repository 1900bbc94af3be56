"""The detector inside one of mmdet's tracking models, such as ByteTrack, DeepSORT or QDTrack."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.models.mot import BaseMOTModel
from mmdet.models.trackers import QuasiDenseTracker
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.config import Config
from mmengine.registry import DefaultScope
from torch import Tensor, nn

from ..config_files import find_checkpoint, starter_weights
from ..models.checkpoints import fingerprint, load_weights, read_checkpoint
from ..models.mot.relationtrack import RelationTrack
from ..models.precision import usable_device
from ..perception.detectors import class_names_of
from ..perception.preprocessing import Preprocessing
from ..perception.torch_detector import from_instances
from ..structures import Detections


def is_mmdet_tracking_model(cfg: Config) -> bool:
    kind = _class_of(cfg.model.get("type"))
    return issubclass(kind, BaseMOTModel) and not issubclass(kind, RelationTrack)


class TrackingModelDetector:
    """A ``Detector`` from the whole model's checkpoint, or from that of its detector alone.

    It has embeddings only for ``QuasiDenseTracker``: those of the model's track head, which are not of
    unit length.
    """

    def __init__(
        self, cfg: Config, checkpoint: str | Path | None, device: str | None, tracker_type: Any
    ) -> None:
        where, path = usable_device(device), find_checkpoint(checkpoint or starter_weights(cfg))
        self._embeds = issubclass(_class_of(tracker_type), QuasiDenseTracker)
        names = ["data_preprocessor", "detector"] + ["track_head"] * self._embeds
        with DefaultScope.overwrite_default_scope("mmdet"):
            self.model = nn.ModuleDict({name: MODELS.build(cfg.model[name]) for name in names})
        self.preprocess = Preprocessing(cfg)
        stored = read_checkpoint(path)
        weights = stored["state_dict"]
        if not any(key.startswith("detector.") for key in weights):
            weights = {f"detector.{key}": value for key, value in weights.items()}
        used = {key: value for key, value in weights.items() if key.partition(".")[0] in names}
        load_weights(self.model, used, path, allow_partial=False)
        self.fingerprint = fingerprint(self.model)
        count = max(getattr(each, "num_classes", 1) for each in self.model["detector"].modules())
        self.class_names = class_names_of(
            cfg, count, stored.get("meta", {}).get("dataset_meta", {}).get("classes")
        )
        self.model.eval()
        for part in self.model.values():
            # A data preprocessor learns its device only from its own `to`.
            part.to(where)

    @torch.no_grad()
    def detect(self, image: np.ndarray) -> Detections:
        detector: Any = self.model["detector"]
        inputs, sample = self._input(image)
        if not self._embeds:
            return from_instances(detector.predict(inputs, [sample])[0].pred_instances)
        maps = detector.extract_feat(inputs)
        (found,) = detector.roi_head.predict(
            maps, detector.rpn_head.predict(maps, [sample]), [sample], rescale=True
        )
        found.embeddings = self._embeddings(maps, sample, found.bboxes)
        return from_instances(found)

    @torch.no_grad()
    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
        if not self._embeds:
            return None
        detector: Any = self.model["detector"]
        inputs, sample = self._input(image)
        return self._embeddings(detector.extract_feat(inputs), sample, inputs.new_tensor(boxes)).cpu().numpy()

    def _embeddings(self, maps: tuple[Tensor, ...], sample: DetDataSample, boxes: Tensor) -> Tensor:
        if not len(boxes):
            return boxes.new_zeros(0, 0)
        head: Any = self.model["track_head"]
        return head.predict(maps, [boxes * boxes.new_tensor(sample.scale_factor).repeat(2)])

    def _input(self, image: np.ndarray) -> tuple[Tensor, DetDataSample]:
        batch = self.model["data_preprocessor"](self.preprocess(image))
        return batch["inputs"][:, 0], batch["data_samples"][0][0]


def _class_of(kind: Any) -> type:
    found = MODELS.get(kind) if isinstance(kind, str) else kind
    return found if isinstance(found, type) else object
