"""A config's test pipeline, for an image that is in memory."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from mmengine.config import Config
from mmengine.registry import DefaultScope

from ..structures.peaks import Factors

if TYPE_CHECKING:
    from mmengine.dataset import Compose

# The steps of our recipes, with the options that `_resized_and_padded` knows.
_PLAIN_STEPS = [
    ("LoadFrame", set()),
    ("Resize", {"scale", "keep_ratio"}),
    ("Pad", {"size_divisor", "pad_val"}),
    ("PackFrame", set()),
]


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
        self._steps = steps = image_steps(cfg)
        self._is_plain = [(each["type"], each.keys() - {"type"}) for each in steps] == _PLAIN_STEPS and (
            steps[1]["keep_ratio"] and np.shape(steps[1]["scale"]) == (2,) and _padding(steps[2]) is not None
        )
        if not self._is_plain:
            # Built at once, so that a bad step fails now and not at the first frame.
            self._whole = _composed(steps)
            self._before_packing = _composed(self._whole.transforms[:-1])

    def unpacked(self, image: np.ndarray) -> tuple[np.ndarray, Factors]:
        """The network's image (3, H, W). Packing would wake torch's threads, which then spin on the cores
        that ONNX Runtime needs."""
        if self._is_plain:
            image, factors = _resized_and_padded(image, *self._steps[1:3])
        else:
            results = self._before_packing({"img": image, "img_id": 0})
            image, factors = results["img"], tuple(results["scale_factor"])
        return np.stack(cv2.split(image)), factors

    def __call__(self, image: np.ndarray) -> dict[str, Any]:
        """A batch of one, as a model's data preprocessor takes it."""
        return {key: [value] for key, value in self._whole({"img": image, "img_id": 0}).items()}

    @cached_property
    def _whole(self) -> "Compose":
        return _composed(self._steps)


def _composed(steps: list[Any]) -> "Compose":
    """These imports load torch and mmdet's models."""
    from mmengine.dataset import Compose

    from .. import quiet_mmdet  # noqa: F401

    with DefaultScope.overwrite_default_scope("mmdet"):
        return Compose(steps)


def _padding(pad: dict[str, Any]) -> tuple[int, ...] | None:
    colour = pad["pad_val"].get("img") if isinstance(pad["pad_val"], dict) else None
    return tuple(colour) if isinstance(colour, tuple | list) else None


def _resized_and_padded(
    image: np.ndarray, resize: dict[str, Any], pad: dict[str, Any]
) -> tuple[np.ndarray, Factors]:
    """What mmdet's two transforms give. Importing those takes many seconds."""
    height, width = image.shape[:2]
    scale = min(max(resize["scale"]) / max(height, width), min(resize["scale"]) / min(height, width))
    size = [max(int(side * scale + 0.5), 1) for side in (width, height)]
    right, bottom = (-side % pad["size_divisor"] for side in size)
    padded = cv2.copyMakeBorder(
        cv2.resize(image, size), 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=_padding(pad) or ()
    )
    return padded, (size[0] / width, size[1] / height)
