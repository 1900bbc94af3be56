"""A config's test pipeline, for an image that is in memory."""

from typing import Any

import cv2
import numpy as np
from mmengine.config import Config
from mmengine.dataset import Compose
from mmengine.registry import DefaultScope


def image_steps(cfg: Config) -> list[dict[str, Any]]:
    """The transforms of one image, without those that read files or annotations.

    An ONNX file holds this list as text, so a pipeline gives the same with a ``TransformBroadcaster``
    as without.
    """
    dataset = cfg.test_dataloader.dataset
    while "pipeline" not in dataset:
        dataset = dataset["dataset"]
    steps = [
        inner
        for step in dataset["pipeline"]
        for inner in (step["transforms"] if step["type"] == "TransformBroadcaster" else [step])
    ]
    steps = [{"type": "PackFrame"} if step["type"] == "PackTrackInputs" else step for step in steps]
    return [{"type": "LoadFrame"}, *(step for step in steps if "Load" not in str(step["type"]))]


class Preprocessing:
    def __init__(self, cfg: Config) -> None:
        with DefaultScope.overwrite_default_scope("mmdet"):
            self._steps = Compose(image_steps(cfg))
        self._before_packing = Compose(self._steps.transforms[:-1])

    def unpacked(self, image: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
        """The network's image (3, H, W), and the factors by which its width and height were resized.

        Packing would wake torch's threads, which then spin on the cores that ONNX Runtime needs.
        """
        results = self._before_packing({"img": image, "img_id": 0})
        return np.stack(cv2.split(results["img"])), results["scale_factor"]

    def __call__(self, image: np.ndarray) -> dict[str, Any]:
        """A batch of one, as a model's data preprocessor takes it."""
        return {key: [value] for key, value in self._steps({"img": image, "img_id": 0}).items()}
