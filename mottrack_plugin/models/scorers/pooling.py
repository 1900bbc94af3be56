"""Multi-track pooling. Shapes: M tracks, N detections, R responses."""

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class MultiTrackPooling(nn.Module):
    """For each track, the element-wise maximum of the other tracks' responses to the same detection.

    That is the best response, except for the track that gave it, which gets the second best; so
    the cost is O(M N). A lone track gets zeros, which no response can be below.
    """

    def forward(self, responses: Tensor) -> Tensor:
        """(M, N, R) to (M, N, R)."""
        # A row of zeros makes sure that there is a second best.
        entering = torch.cat([responses, responses.new_zeros(1, *responses.shape[1:])])
        best, holder = entering.max(dim=0, keepdim=True)
        is_holder = torch.arange(entering.shape[0], device=responses.device)[:, None, None] == holder
        second_best = entering.masked_fill(is_holder, -torch.inf).max(dim=0, keepdim=True).values
        return torch.where(is_holder, second_best, best)[:-1]
