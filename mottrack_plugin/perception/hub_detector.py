"""Any object detector of ``transformers``, applied to single images."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch

from ..errors import InputError
from ..models.checkpoints import fingerprint
from ..models.precision import computing_in, usable_device
from ..structures import Detections
from ..structures.interchange import to_detections
from .hub import load, load_model

# Well below any tracker's `min_score`, which does the real cutting.
_LEAST_SCORE = 0.01


class HubDetector:
    """Only the backbone runs in half precision, since a box's share of the image needs more digits."""

    def __init__(self, name: str, device: str | None, precision: str | None) -> None:
        if precision == "int8":
            raise InputError(f"{name}: int8 is only for RelationTrack models")
        self._device = usable_device(device)
        computing_in(precision := precision or "auto", self._device)
        self._model = load_model("AutoModelForObjectDetection", name)
        self._processor = load("AutoImageProcessor", name)
        self.fingerprint = fingerprint(self._model)
        names = self._model.config.id2label
        self.class_names = tuple(str(names.get(label, label)) for label in range(max(names) + 1))
        self._model.to(self._device)
        backbone = next((each for key, each in self._model.named_modules() if key.endswith("backbone")), None)
        if backbone is not None:
            backbone.to(memory_format=torch.channels_last)
            backbone.forward = _in_precision(backbone.forward, precision, self._device)

    @torch.no_grad()
    def detect(self, image: np.ndarray) -> Detections:
        rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        inputs = self._processor(images=rgb, return_tensors="pt", input_data_format="channels_last")
        outputs = self._model(**inputs.to(self._device))
        sizes = torch.tensor([image.shape[:2]])
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=_LEAST_SCORE, target_sizes=sizes
        )
        return to_detections(found)[0]

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> None:
        return None


def _in_precision(forward: Callable[..., Any], precision: str, device: torch.device) -> Callable[..., Any]:
    def run(*arguments: Any, **options: Any) -> Any:
        with computing_in(precision, device):
            return _in_float32(forward(*arguments, **options))

    return run


def _in_float32(value: Any) -> Any:
    """Backbones return tensors in lists, tuples and transformers' own dicts."""
    if isinstance(value, torch.Tensor):
        return value.float() if value.is_floating_point() else value
    if isinstance(value, dict):
        return type(value)(**{key: _in_float32(each) for key, each in value.items()})
    return type(value)(map(_in_float32, value)) if isinstance(value, list | tuple) else value
