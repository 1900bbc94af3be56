"""Global context disentangling (GCD).

Shapes: B images, C channels, H x W cells.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn

from ...errors import InputError

Levels = tuple[Tensor, ...]


class _Level(nn.Module):
    def __init__(self, channels: int, ratio: float, with_reid: bool) -> None:
        super().__init__()
        # A bias would cancel in the softmax.
        self.key = nn.Conv2d(channels, 1, 1, bias=False)
        self.detection = _context_transform(channels, ratio)
        self.reid = _context_transform(channels, ratio) if with_reid else None

    def context(self, features: Tensor) -> Tensor:
        """z = sum_j softmax_j(W_k x_j) x_j over all H * W cells: (B, C)."""
        # In this order of axes the gradient comes back channels-last, like the map.
        cells = features.permute(0, 2, 3, 1).flatten(1, 2)
        if torch.onnx.is_in_onnx_export():
            # ONNX Runtime is far quicker at matrix products than at a narrow convolution and a long sum.
            return ((self.key.weight.flatten(1) @ cells.mT).softmax(dim=2) @ cells)[:, 0]
        weights = self.key(features).flatten(1).softmax(dim=1, dtype=torch.float32)
        return (weights.to(cells.dtype)[..., None] * cells).sum(dim=1)


@MODELS.register_module()
class GCDNeck(BaseModule):
    """Adds a summary z of the whole image to every cell: x_i + W_2 ReLU(LN(W_1 z)).

    Detection and ReID have their own W_1, LN and W_2. W_2 starts at zero, so a new neck is the
    identity and can follow a trained one.

    Args:
        in_channels: One number, for levels that all have so many channels and share the weights;
            or one for each level, with weights of its own.
        ratio: The bottleneck's share of the channels.
        with_reid: Also build the ReID branch, for ``disentangle``.
    """

    def __init__(
        self,
        in_channels: int | Sequence[int],
        ratio: float = 0.25,
        with_reid: bool = False,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.with_reid = with_reid
        self.is_shared = isinstance(in_channels, int)
        widths = [in_channels] if isinstance(in_channels, int) else in_channels
        self.levels = nn.ModuleList(_Level(channels, ratio, with_reid) for channels in widths)

    def forward(self, inputs: Sequence[Tensor]) -> Levels:
        """The detection maps, one for each level of (B, C, H, W)."""
        return tuple(_add(x, level.detection(level.context(x))) for level, x in self._paired(inputs))

    def disentangle(self, inputs: Sequence[Tensor]) -> tuple[Levels, Levels]:
        """The detection maps and the ReID maps."""
        detection, reid = [], []
        for level, features in self._paired(inputs):
            if level.reid is None:
                raise InputError("GCDNeck.disentangle needs with_reid=True")
            context = level.context(features)
            detection.append(_add(features, level.detection(context)))
            reid.append(_add(features, level.reid(context)))
        return tuple(detection), tuple(reid)

    def _paired(self, inputs: Sequence[Tensor]) -> list[tuple[_Level, Tensor]]:
        levels: list = list(self.levels) * (len(inputs) if self.is_shared else 1)
        if len(levels) != len(inputs):
            raise InputError(f"GCDNeck has in_channels for {len(levels)} levels, but got {len(inputs)}")
        return list(zip(levels, inputs, strict=True))


@MODELS.register_module(name="WithGCD")
def with_gcd(
    neck: dict[str, Any],
    in_channels: int | Sequence[int],
    ratio: float = 0.25,
    init_cfg: OptMultiConfig = None,
) -> nn.Module:
    """Any ``neck`` followed by a ``GCDNeck``.

    A list of the two would rename the first's weights. Here they keep their names, so that a stock
    detector's checkpoint lacks only ``neck.gcd``. ``init_cfg`` is the GCD's.
    """
    host = MODELS.build(neck)
    host.gcd = GCDNeck(in_channels, ratio, init_cfg=init_cfg)
    host.register_forward_hook(_apply_gcd)
    return host


def _apply_gcd(host: Any, inputs: object, outputs: Sequence[Tensor]) -> Levels:
    return host.gcd(outputs)


def _context_transform(channels: int, ratio: float) -> nn.Sequential:
    # LayerNorm over a single channel would erase its input.
    hidden = max(int(channels * ratio), 2)
    expand = nn.Linear(hidden, channels)
    for parameter in expand.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(nn.Linear(channels, hidden), nn.LayerNorm(hidden), nn.ReLU(), expand)


def _add(features: Tensor, shift: Tensor) -> Tensor:
    return features + shift[:, :, None, None].to(features.dtype)
