"""Any timm network as an mmdet backbone."""

from collections.abc import Sequence
from typing import Any, Self

import timm
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor

from ...errors import InputError


@MODELS.register_module()
class TimmTrunk(BaseModule):
    """The feature maps of a timm model.

    Args:
        model_name: timm's name, such as ``dla34.in1k``.
        out_indices: Which of timm's feature levels to return.
        pretrained: Download timm's weights when training starts. Building a model never downloads.
        frozen: Names of the trunk's modules that keep their weights and statistics.
    """

    def __init__(
        self,
        model_name: str,
        out_indices: Sequence[int],
        pretrained: bool = True,
        frozen: Sequence[str] = (),
        **timm_options: Any,
    ) -> None:
        super().__init__()
        self.model_name = model_name
        self.pretrained = pretrained
        self.frozen = frozen
        self.timm_options = {"features_only": True, "out_indices": tuple(out_indices), **timm_options}
        self.trunk = timm.create_model(model_name, **self.timm_options)
        for name in frozen:
            self.trunk.get_submodule(name).requires_grad_(False)

    def init_weights(self) -> None:
        if not self.pretrained:
            return
        try:
            source = timm.create_model(self.model_name, pretrained=True, **self.timm_options)
        except Exception as error:  # The hub's client raises many unrelated kinds.
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise InputError(
                f"could not download the pretrained weights of {self.model_name} ({reason}). Start from a "
                "checkpoint with --cfg-options load_from=FILE, or from random weights with "
                "--cfg-options model.detector.backbone.pretrained=False "
                "(for a scorer, model.scorer.encoder.backbone.pretrained=False)"
            ) from error
        self.trunk.load_state_dict(source.state_dict())

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for name in self.frozen:
            self.trunk.get_submodule(name).eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.trunk(images))
