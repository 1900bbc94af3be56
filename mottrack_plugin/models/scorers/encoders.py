"""A box's appearance features, from its crop."""

from typing import Any, Self

import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional

from ...formats.crops import cut_crops
from ..checkpoints import fingerprint
from ..precision import computing_in, has_native_bf16

_CROPS_AT_ONCE = 128


@MODELS.register_module()
class CropEncoder(BaseModule):
    """Any mmdet or timm backbone on each box's crop, averaged over a grid.

    Args:
        backbone: Its last output is used, and has ``channels`` channels.
        crop_size, grid: Width and height. A finer grid keeps where in the crop things are.
        freeze_norms: Keep the batch norms' statistics, scales and shifts.
    """

    statistics: Tensor

    def __init__(
        self,
        backbone: dict[str, Any],
        channels: int,
        crop_size: tuple[int, int] = (64, 128),
        grid: tuple[int, int] = (1, 1),
        mean: tuple[float, float, float] = (123.675, 116.28, 103.53),
        std: tuple[float, float, float] = (58.395, 57.12, 57.375),
        freeze_norms: bool = False,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.backbone = MODELS.build(backbone)
        self.crop_size = crop_size
        self.grid = grid
        self.out_channels = channels * grid[0] * grid[1]
        self.precision = "auto"
        self.register_buffer("statistics", torch.tensor([mean, std]), persistent=False)
        norms = [each for each in self.backbone.modules() if isinstance(each, nn.BatchNorm2d)]
        self._frozen_norms = [each.requires_grad_(False) for each in norms if freeze_norms]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for norm in self._frozen_norms:
            norm.eval()
        return self

    def forward(self, crops: Tensor) -> Tensor:
        """BGR ``crops`` (N, height, width, 3) to (N, out_channels)."""
        mean, deviation = self.statistics
        images = ((crops.flip(3).float() - mean) / deviation).permute(0, 3, 1, 2)
        # Nothing scales the loss here, so fp16 gradients would vanish.
        needs_fp32 = self.training and not has_native_bf16(images.device)
        with computing_in("fp32" if needs_fp32 else self.precision, images.device):
            maps = self.backbone(images)[-1]
        return functional.adaptive_avg_pool2d(maps.float(), self.grid[::-1]).flatten(1)

    @torch.no_grad()
    def encode(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        crops = torch.from_numpy(cut_crops(image, boxes, self.crop_size)).to(next(self.parameters()).device)
        return torch.cat([self(batch) for batch in crops.split(_CROPS_AT_ONCE)]).cpu().numpy()

    def fingerprint(self) -> str:
        return fingerprint(self)
