"""A plain top-down neck that ends in one map, cheap enough to train on a CPU."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional


@MODELS.register_module()
class TopDownNeck(BaseModule):
    """Carries the deepest level up to the first, adding each level on the way.

    Unlike mmdet's FPN it narrows as the maps grow, and each level builds on the convolved one above.

    Args:
        in_channels: The backbone's levels, from fine to coarse.
        channels: The neck's width at each of them. The output has ``channels[0]``.
    """

    def __init__(
        self, in_channels: Sequence[int], channels: Sequence[int], init_cfg: OptMultiConfig = None
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.laterals = nn.ModuleList(
            _conv_norm(*pair, 1) for pair in zip(in_channels, channels, strict=True)
        )
        self.narrow = nn.ModuleList(_conv_norm(coarse, fine, 1) for fine, coarse in pairwise(channels))
        self.blend = nn.ModuleList(_conv_norm(width, width, 3) for width in channels)

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor]:
        fused = self.blend[-1](self.laterals[-1](inputs[-1]).relu_()).relu_()
        for level in reversed(range(len(self.narrow))):
            above = _enlarged(self.narrow[level](fused), inputs[level].shape[2:])
            fused = self.blend[level]((self.laterals[level](inputs[level]) + above).relu_()).relu_()
        return (fused,)


def _enlarged(features: Tensor, size: torch.Size) -> Tensor:
    """Nearest-neighbour upsampling."""
    batch, channels, height, width = features.shape
    if not torch.onnx.is_in_onnx_export() or size != (2 * height, 2 * width):
        return functional.interpolate(features, size=size)
    # ONNX Runtime resizes one value at a time, but copies whole cells and rows at once.
    rows = torch.cat([features.permute(0, 2, 3, 1)] * 2, dim=3).reshape(batch, height, -1)
    return torch.cat([rows] * 2, dim=2).reshape(batch, *size, channels).permute(0, 3, 1, 2)


def _conv_norm(in_channels: int, out_channels: int, kernel_size: int) -> nn.Sequential:
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size, padding=kernel_size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out_channels))
