"""The box corrector."""

import torch
from mmdet.models.task_modules import DeltaXYWHBBoxCoder
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional


@MODELS.register_module()
class BoxCorrector(BaseModule):
    """Predicts, from a crop's features, the R-CNN deltas from its box to the object in it."""

    def __init__(self, in_channels: int, hidden_channels: int = 128, init_cfg: OptMultiConfig = None) -> None:
        super().__init__(init_cfg=init_cfg)
        self.coder = DeltaXYWHBBoxCoder(target_stds=(0.1, 0.1, 0.1, 0.1))
        last = nn.Linear(hidden_channels, 4)
        self.layers = nn.Sequential(
            nn.LayerNorm(in_channels), nn.Linear(in_channels, hidden_channels), nn.ReLU(), last
        )
        with torch.no_grad():
            for parameter in last.parameters():
                parameter.zero_()

    def forward(self, features: Tensor, boxes: Tensor) -> Tensor:
        """The corrected ``boxes`` (N, 4)."""
        return self.coder.decode(boxes, self.layers(features))

    def loss(self, features: Tensor, boxes: Tensor, true_boxes: Tensor) -> Tensor:
        return functional.smooth_l1_loss(
            self.layers(features), self.coder.encode(boxes, true_boxes), beta=0.3
        )
