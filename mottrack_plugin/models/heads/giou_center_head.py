"""A centre-point head for short training runs. It is ours, not the paper's."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from mmdet.structures.bbox import bbox_overlaps
from torch import Tensor

from ..layers.branch import Branch
from ..layers.sampling import cells_at, xy_of
from .center_head import BaseCenterHead
from .center_targets import CenterTargets

_MAX_LOG_DISTANCE = 7.0
_MIN_SIGMA = 0.4
# The cells that learn a box: their sigmas from its centre in x and y, and their share of the loss.
_TAPS = ((0, 0, 2 / 6), (1, 0, 1 / 6), (-1, 0, 1 / 6), (0, 1, 1 / 6), (0, -1, 1 / 6))


@MODELS.register_module()
class GIoUCenterHead(BaseCenterHead):
    """Predicts log distances from a cell's middle to the box's sides, trained by GIoU.

    A peak often lands beside the true centre, so the four cells one sigma away learn the box too.
    The Gaussians have the box's proportions, which keeps people side by side apart.

    Args:
        sigma_ratio: A Gaussian's sigma as a share of the box's side.
    """

    taps: Tensor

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
        self.register_buffer("taps", torch.tensor(_TAPS), persistent=False)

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
        directions, shares = self.taps[:, :2], self.taps[:, 2]
        points = targets.centers[:, None] + directions * self.gaussian_shapes(targets.sizes)[1][:, None]
        cells = cells_at(points.flatten(0, 1), targets.cells[:, 0].repeat_interleave(len(shares)), features)
        boxes = self.boxes_at(features, cells)
        # torchvision's loss would wait for the GPU five times.
        giou = bbox_overlaps(
            boxes, targets.boxes.repeat_interleave(len(shares), dim=0), "giou", is_aligned=True
        )
        # Without objects, mmdet's result has no gradient, and the other processes would wait for it.
        total = ((1 - giou).reshape(-1, len(shares)) * shares).sum() + boxes[:0].sum()
        return {"loss_box": self.box_weight * total / max(len(targets.boxes), 1)}
