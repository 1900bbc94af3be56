"""Deep layer aggregation's up-sampling path, with deformable convolutions, as FairMOT uses it."""

from collections.abc import Sequence

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn

from ..layers.deform_conv import DeformConv


class _Merge(nn.Module):
    """node(up(project(deep)) + shallow), where ``deep`` is ``factor`` times coarser."""

    def __init__(self, deep_channels: int, channels: int, factor: int) -> None:
        super().__init__()
        self.project = _deform_block(deep_channels, channels)
        self.up = nn.ConvTranspose2d(
            channels, channels, 2 * factor, factor, factor // 2, groups=channels, bias=False
        )
        self.node = _deform_block(channels, channels)
        tent = 1 - (torch.arange(2 * factor) + 0.5 - factor).abs() / factor
        with torch.no_grad():
            self.up.weight.copy_(torch.outer(tent, tent))

    def forward(self, deep: Tensor, shallow: Tensor) -> Tensor:
        return self.node(self.up(self.project(deep)).add_(shallow))


@MODELS.register_module()
class DLAUpNeck(BaseModule):
    """Fuses levels, each half the size of the one before, into one map like the first.

    Each stage lifts all deeper maps by one level. The last maps of the stages are then merged,
    from fine to coarse.
    """

    def __init__(
        self, in_channels: Sequence[int] = (64, 128, 256, 512), init_cfg: OptMultiConfig = None
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        count = len(in_channels)
        self.stages = nn.ModuleList(
            nn.ModuleList(
                _Merge(in_channels[level + 1], in_channels[level], 2) for _ in range(level + 1, count)
            )
            for level in reversed(range(count - 1))
        )
        self.final = nn.ModuleList(
            _Merge(in_channels[level], in_channels[0], 2**level) for level in range(1, count - 1)
        )

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor]:
        maps, stage_outputs = [inputs[-1]], []
        for stage, shallow in zip(self.stages, reversed(inputs[:-1]), strict=True):
            lifted = [shallow]
            for merge, deep in zip(stage.children(), maps, strict=True):
                lifted.append(merge(deep, lifted[-1]))
            maps = lifted
            stage_outputs.append(lifted[-1])
        fused = stage_outputs.pop()
        for merge, deep in zip(self.final, reversed(stage_outputs), strict=True):
            fused = merge(deep, fused)
        return (fused,)


def _deform_block(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(
        DeformConv(in_channels, out_channels), nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True)
    )
