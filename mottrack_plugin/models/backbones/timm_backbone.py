"""Any timm network as an mmdet backbone."""

from collections.abc import Sequence
from typing import Any, Self

import timm
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule, initialize
from torch import Tensor

from ...errors import InputError


@MODELS.register_module()
class TimmTrunk(BaseModule):
    """The feature maps of a timm model.

    Args:
        model_name: timm's name, such as ``dla34.in1k``.
        out_indices: Which of timm's feature levels to return.
        pretrained: Download timm's weights when training starts. Building a model never downloads.
            An ``init_cfg`` of type ``Pretrained`` takes their place.
        frozen: Names of the trunk's modules that keep their weights and statistics.
    """

    def __init__(
        self,
        model_name: str,
        out_indices: Sequence[int],
        pretrained: bool = True,
        frozen: Sequence[str] = (),
        init_cfg: OptMultiConfig = None,
        **timm_options: Any,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.model_name = model_name
        self.pretrained = pretrained
        self.frozen = frozen
        self.timm_options = {"features_only": True, "out_indices": tuple(out_indices), **timm_options}
        self.trunk = timm.create_model(model_name, **self.timm_options)
        for name in frozen:
            self.trunk.get_submodule(name).requires_grad_(False)

    def init_weights(self) -> None:
        steps = [self.init_cfg] if isinstance(self.init_cfg, dict) else self.init_cfg or []
        if self.pretrained and all(each["type"] != "Pretrained" for each in steps):
            self._download()
        # The base class would also let some of timm's models draw their weights again.
        initialize(self, steps)

    def _download(self) -> None:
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
