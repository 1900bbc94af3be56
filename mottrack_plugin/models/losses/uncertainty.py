"""Learned weights between the detection and identity losses."""

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class UncertaintyWeighting(nn.Module):
    """(exp(-w1) L_detection + exp(-w2) L_identity + w1 + w2) / 2. The arguments are w1's and w2's start."""

    def __init__(self, detection: float = -1.85, identity: float = -1.05) -> None:
        super().__init__()
        self.detection = nn.Parameter(torch.tensor(detection))
        self.identity = nn.Parameter(torch.tensor(identity))

    def forward(self, detection_loss: Tensor, identity_loss: Tensor) -> Tensor:
        detection = torch.exp(-self.detection) * detection_loss + self.detection
        # With no identities to learn, the bare w2 would fall without end.
        identity = torch.exp(-self.identity) * identity_loss + self.identity * (identity_loss != 0)
        return (detection + identity) / 2
