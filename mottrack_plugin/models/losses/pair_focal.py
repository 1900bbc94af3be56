"""The loss on track and detection pairs."""

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional


@MODELS.register_module()
class FocalPairLoss(nn.Module):
    """Cross-entropy times ``positive_weight`` (1 - p)^2 for a true pair, and times p^2 for a false one.

    The mean is over all pairs or, with hard mining, over the ``hard_pairs`` largest.
    """

    def __init__(self, positive_weight: float = 4.0, gamma: float = 2.0, hard_pairs: int = 30) -> None:
        super().__init__()
        self.positive_weight = positive_weight
        self.gamma = gamma
        self.hard_pairs = hard_pairs

    def forward(self, log_odds: Tensor, is_same: Tensor, hard_mining: bool = False) -> Tensor:
        error = torch.where(is_same, -log_odds, log_odds)
        weights = torch.where(is_same, self.positive_weight, 1.0) * error.sigmoid() ** self.gamma
        losses = weights * functional.softplus(error)
        if hard_mining:
            losses = losses.topk(min(self.hard_pairs, len(losses))).values
        return losses.sum() / max(len(losses), 1)
