"""A centre-point head for short training runs. It is ours, not the paper's."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from torch import Tensor
from torchvision.ops import generalized_box_iou_loss

from ..layers.branch import Branch
from ..layers.sampling import cells_at, xy_of
from .center_head import BaseCenterHead
from .center_targets import CenterTargets

_MAX_LOG_DISTANCE = 7.0
_MIN_SIGMA = 0.4


@MODELS.register_module()
class GIoUCenterHead(BaseCenterHead):
    """Predicts log distances from a cell's middle to the box's sides, trained by GIoU.

    A peak often lands beside the true centre, so the four cells one sigma away learn the box too.
    The Gaussians have the box's proportions, which keeps people side by side apart.

    Args:
        sigma_ratio: A Gaussian's sigma as a share of the box's side.
    """

    def __init__(
        self,
        in_channels: int,
        box_channels: int = 256,
        box_weight: float = 3.0,
        sigma_ratio: float = 0.08,
        **kwargs: Any,
    ) -> None:
        super().__init__(in_channels, **kwargs)
        self.size = Branch(in_channels, box_channels, 4, bias=1.5)
        self.box_weight = box_weight
        self.sigma_ratio = sigma_ratio

    def forward(self, levels: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Dense maps: heatmap logits and log distances (left, top, right, bottom)."""
        return self.heatmap(levels[0]), self.size(levels[0])

    def gaussian_shapes(self, sizes: Tensor) -> tuple[Tensor, Tensor]:
        sigmas = (sizes * self.sigma_ratio).clamp(min=_MIN_SIGMA)
        return (3 * sigmas).ceil(), sigmas

    def boxes_at(self, features: Tensor, cells: Tensor) -> Tensor:
        middles = xy_of(cells) + 0.5
        distances = self.size.at(features, cells).clamp(max=_MAX_LOG_DISTANCE).exp()
        return torch.cat([middles - distances[:, :2], middles + distances[:, 2:]], dim=1)

    def box_losses(self, features: Tensor, targets: CenterTargets) -> dict[str, Tensor]:
        directions = targets.boxes.new_tensor([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
        shares = targets.boxes.new_tensor([2, 1, 1, 1, 1]) / 6
        points = targets.centers[:, None] + directions * self.gaussian_shapes(targets.sizes)[1][:, None]
        cells = cells_at(points.flatten(0, 1), targets.cells[:, 0].repeat_interleave(len(shares)), features)
        losses = generalized_box_iou_loss(
            self.boxes_at(features, cells), targets.boxes.repeat_interleave(len(shares), dim=0)
        )
        total = (losses.reshape(-1, len(shares)) * shares).sum()
        return {"loss_box": self.box_weight * total / max(len(targets.boxes), 1)}
