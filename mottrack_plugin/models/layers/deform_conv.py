"""Modulated deformable convolution (DCNv2), with no compiled op of mmcv's."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from torchvision.ops import deform_conv2d

from .sampling import as_rows, weighted_rows

_TAPS = 9
_SAMPLES_PER_CHUNK = 2**20  # Keeps the sampled columns in the CPU's cache.


class DeformConv(nn.Conv2d):
    """A 3 x 3 convolution that predicts, for each cell, where its taps read and how much they count."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 3, padding=1)
        self.conv_offset_mask = nn.Conv2d(in_channels, 3 * _TAPS, 3, padding=1)
        for parameter in self.conv_offset_mask.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        offsets, masks = self.conv_offset_mask(features).float().split([2 * _TAPS, _TAPS], dim=1)
        if torch.onnx.is_in_onnx_export():
            shape = (features.shape[0], self.out_channels, *features.shape[2:])
            inputs = (features, self.weight, offsets, self.bias, masks.sigmoid())
            return torch.onnx.ops.symbolic(
                "DeformConv", inputs, {"pads": [1] * 4}, dtype=features.dtype, shape=shape
            )
        if features.is_cuda:
            return deform_conv2d(features, offsets, self.weight, self.bias, padding=1, mask=masks.sigmoid())
        # torchvision's CPU kernel is several times slower. Recomputing in the backward pass saves
        # storing nine samples for every cell.
        outputs = [
            checkpoint(self._convolve, *image, use_reentrant=False)
            if self.training
            else self._convolve(*image)
            for image in zip(features.split(1), offsets.split(1), masks.split(1), strict=True)
        ]
        return (outputs[0] if len(outputs) == 1 else torch.cat(outputs)).permute(0, 3, 1, 2)

    def _convolve(self, features: Tensor, offsets: Tensor, masks: Tensor) -> Tensor:
        """One image, (1, C, H, W), to (1, H, W, out_channels)."""
        channels, height, width = features.shape[1:]
        # A border of zeros, one cell before and two after, spares each corner a test of its own.
        table = as_rows(functional.pad(features, (1, 2, 1, 2))).contiguous()
        y, x = (_tap_places(offsets[0, axis::2], axis) for axis in (0, 1))
        weight = self.weight.permute(0, 2, 3, 1).flatten(1)
        # Each chunk would allocate a gradient for the whole table.
        chunk = height * width if torch.is_grad_enabled() else _SAMPLES_PER_CHUNK // (_TAPS * channels)
        if torch.is_grad_enabled():
            table = table.float()
        indices, weights = _corners(y, x, as_rows(masks).sigmoid(), row_length=width + 3)
        outputs = [
            functional.linear(weighted_rows(table, *part).flatten(1), weight, self.bias)
            for part in zip(indices.split(chunk), weights.to(table.dtype).split(chunk), strict=True)
        ]
        return torch.cat(outputs).reshape(1, height, width, -1)


def _tap_places(offsets: Tensor, axis: int) -> Tensor:
    """From one axis's ``offsets`` (9, H, W) to places (H * W, 9) in the bordered map."""
    size = offsets.shape[1 + axis]
    taps = torch.arange(_TAPS, device=offsets.device)
    cells = torch.arange(size, device=offsets.device).reshape((-1, 1, 1) if axis == 0 else (-1, 1))
    grid = (cells + (taps // 3 if axis == 0 else taps % 3)).float()
    return (offsets.permute(1, 2, 0) + grid).clamp(0, size + 1).reshape(-1, _TAPS)


def _corners(y: Tensor, x: Tensor, masks: Tensor, row_length: int) -> tuple[Tensor, Tensor]:
    """The four table rows around each place, and their bilinear weights times the mask: each (..., 4)."""
    top, left = y.detach().floor(), x.detach().floor()
    lower, right = (y - top) * masks, x - left
    upper = masks - lower
    upper_right, lower_right = upper * right, lower * right
    weights = torch.stack([upper - upper_right, upper_right, lower - lower_right, lower_right], dim=-1)
    # A diverged offset is NaN. It must show in the output, not read outside the table.
    first = top.nan_to_num().int() * row_length + left.nan_to_num().int()
    return torch.stack([first, first + 1, first + row_length, first + (row_length + 1)], dim=-1), weights
