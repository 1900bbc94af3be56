"""The heatmap's focal loss."""

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn

_MIN_PROBABILITY = 1e-4


@MODELS.register_module()
class CenterFocalLoss(nn.Module):
    """-(1 - p)^alpha log p where the target y is 1, and -(1 - y)^beta p^alpha log(1 - p) elsewhere.

    The sum is divided by the number of peaks.
    """

    def __init__(self, alpha: float = 2.0, beta: float = 4.0) -> None:
        super().__init__()
        self.alpha = alpha
        self.beta = beta

    def forward(self, logits: Tensor, target: Tensor) -> Tensor:
        p = logits.float().sigmoid().clamp(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
        is_peak = target == 1
        at_peaks = (1 - p) ** self.alpha * p.log()
        elsewhere = (1 - target) ** self.beta * p**self.alpha * (1 - p).log()
        return -torch.where(is_peak, at_peaks, elsewhere).sum() / is_peak.sum().clamp(min=1)
