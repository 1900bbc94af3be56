"""Modulated deformable convolution (DCNv2), with no compiled op of mmcv's."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from torchvision.ops import deform_conv2d

from .sampling import all_cells, as_rows, bilinear_corners, weighted_rows

_TAPS = 9
_CELLS_PER_CHUNK = 2048  # Keeps the sampled columns in the CPU's cache.


class DeformConv(nn.Conv2d):
    """A 3 x 3 convolution that predicts, for each cell, where its taps read and how much they count."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 3, padding=1)
        self.conv_offset_mask = nn.Conv2d(in_channels, 3 * _TAPS, 3, padding=1)
        for parameter in self.conv_offset_mask.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        offsets, masks = self.conv_offset_mask(features).float().split([2 * _TAPS, _TAPS], dim=1)
        if features.is_cuda:
            return deform_conv2d(features, offsets, self.weight, self.bias, padding=1, mask=masks.sigmoid())
        # torchvision's CPU kernel is several times slower. Recomputing in the backward pass saves
        # storing nine samples for every cell.
        outputs = [
            checkpoint(self._convolve, *image, use_reentrant=False)
            for image in zip(features.float().split(1), offsets.split(1), masks.split(1), strict=True)
        ]
        return torch.cat(outputs).permute(0, 3, 1, 2)

    def _convolve(self, features: Tensor, offsets: Tensor, masks: Tensor) -> Tensor:
        """One image, (1, C, H, W), to (1, H, W, out_channels)."""
        height, width = features.shape[2:]
        steps = torch.arange(-1, 2, device=features.device)
        places = all_cells(features)[:, None, 1:] + torch.cartesian_prod(steps, steps)
        places = places + as_rows(offsets).reshape(-1, _TAPS, 2)
        table, weight = as_rows(features).contiguous(), self.weight.permute(0, 2, 3, 1).flatten(1)
        # Each chunk would allocate a gradient for the whole table.
        chunk = len(places) if torch.is_grad_enabled() else _CELLS_PER_CHUNK
        outputs = []
        for place, mask in zip(places.split(chunk), as_rows(masks).split(chunk), strict=True):
            indices, weights = bilinear_corners(place[..., 1], place[..., 0], height, width)
            samples = weighted_rows(table, indices, weights * mask.sigmoid()[..., None])
            outputs.append(functional.linear(samples.flatten(1), weight, self.bias))
        return torch.cat(outputs).reshape(1, height, width, -1)
