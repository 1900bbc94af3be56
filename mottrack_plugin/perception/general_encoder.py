"""Appearance for any kind of object: a timm or transformers model applied to each box's crop.

A network's last layer says what kind of thing a crop shows, which all cars or people have in common. The
middle one still holds colour and texture, so that is read, and averaged over a few horizontal stripes.
"""

import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..formats.crops import cut_crops
from ..models.checkpoints import fingerprint
from ..models.precision import computing_in, usable_device
from .hub import load, load_model

# Most tracked objects are no larger, and it costs a quarter of the usual 224.
_SIDE = 112
_STRIPES = 4
_CROPS_AT_ONCE = 64
_TIMM_PREFIXES = ("timm:", "timm/")

# The model, its middle feature maps (N, C, H, W), the side of its crops, and its colours' mean and deviation.
Loaded = tuple[nn.Module, Callable[[Tensor], Tensor], int, list[float], list[float]]


class GeneralEncoder:
    """``name`` is one of timm's, one on the Hugging Face Hub, or a folder that transformers saved."""

    def __init__(self, name: str, device: str | None, precision: str | None) -> None:
        self._device = usable_device(device)
        self._precision = "auto" if precision in (None, "int8") else str(precision)
        is_timms = not Path(name).is_dir() and (name.startswith(_TIMM_PREFIXES) or "/" not in name)
        model, self._forward, self._side, mean, deviation = (_from_timm if is_timms else _from_hub)(name)
        self.fingerprint = fingerprint(model)
        model.to(self._device)
        self._mean, self._deviation = (
            255 * torch.tensor([mean, deviation], device=self._device)[..., None, None]
        )

    @torch.no_grad()
    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(N, D) of length 1, for one or more boxes."""
        found = []
        for part in np.array_split(boxes, (len(boxes) - 1) // _CROPS_AT_ONCE + 1):
            crops = torch.from_numpy(cut_crops(image, part, (self._side, self._side))).to(self._device)
            with computing_in(self._precision, self._device):
                maps = self._forward((crops.flip(3).permute(0, 3, 1, 2) - self._mean) / self._deviation)
            found.append(nn.functional.adaptive_avg_pool2d(maps.float(), (_STRIPES, 1)).flatten(1))
        return nn.functional.normalize(torch.cat(found)).cpu().numpy()


def _from_timm(name: str) -> Loaded:
    import timm

    for prefix in _TIMM_PREFIXES:
        name = name.removeprefix(prefix)
    if not timm.is_model(name):
        raise InputError(
            f"encoder {name!r} is no folder and none of timm's models. Give a name such as resnet18.a1_in1k, "
            "or one on the Hugging Face Hub such as facebook/dinov2-small"
        )
    try:
        model: Any = timm.create_model(name, pretrained=True, num_classes=0).eval()
    except Exception as error:  # timm and the hub's client each have errors of their own.
        raise InputError(
            f"encoder {name}: its weights cannot be fetched ({str(error).splitlines()[0]})"
        ) from error
    facts = timm.data.resolve_model_data_config(model)
    side = facts["input_size"][-1] if model.pretrained_cfg.get("fixed_input_size") else _SIDE
    if not hasattr(model, "forward_intermediates"):
        raise InputError(f"encoder {name}: timm gives no inner layers of this model; choose another")
    middle = [len(model.feature_info) // 2]

    def forward(crops: Tensor) -> Tensor:
        return model.forward_intermediates(crops, indices=middle, stop_early=True, intermediates_only=True)[0]

    return model, forward, side, facts["mean"], facts["std"]


def _from_hub(name: str) -> Loaded:
    # A classifier's checkpoint has no pooler.
    whole = load_model("AutoModel", name, may_lack=("pooler.",))
    model = getattr(whole, "vision_model", whole)
    arguments = inspect.signature(model.forward).parameters
    if "pixel_values" not in arguments:
        raise InputError(f"encoder {name}: this {type(model).__name__} takes no images")
    processor = load("AutoImageProcessor", name)
    options = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in arguments else {}

    def forward(crops: Tensor) -> Tensor:
        layers = model(pixel_values=crops, output_hidden_states=True, **options).hidden_states
        if (middle := layers[len(layers) // 2]).ndim == 4:
            return middle
        # A transformer's patches follow its class token and any registers.
        side = math.isqrt(middle.shape[1])
        return middle[:, -(side**2) :].mT.unflatten(2, (side, side))

    return model, forward, _SIDE, processor.image_mean, processor.image_std
