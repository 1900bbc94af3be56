"""Reading a feature map at a few places.

Shapes: B images, C channels, H x W cells, N places. A *cell* is a row (image, y, x) of integers.
"""

import torch
from torch import Tensor
from torch.nn import functional


def as_rows(features: Tensor) -> Tensor:
    """(B, C, H, W) as (B * H * W, C); a view if the map is channels-last."""
    return features.permute(0, 2, 3, 1).reshape(-1, features.shape[1])


def all_cells(features: Tensor) -> Tensor:
    """Every cell of the map, (B * H * W, 3), in the order of ``as_rows``."""
    batch, _, height, width = features.shape
    return torch.cartesian_prod(*(torch.arange(n, device=features.device) for n in (batch, height, width)))


def cells_at(points: Tensor, images: Tensor, features: Tensor) -> Tensor:
    """The cells under ``points`` (N, 2: x, y in cells), clamped into the map."""
    height, width = features.shape[2:]
    x, y = points.floor().long().unbind(dim=1)
    return torch.stack([images, y.clamp(0, height - 1), x.clamp(0, width - 1)], dim=1)


def xy_of(cells: Tensor) -> Tensor:
    """(N, 2: x, y). A list of columns would be copied to the GPU in every call."""
    return cells[:, 1:].flip(1)


def read_cells(features: Tensor, cells: Tensor) -> Tensor:
    """The features at cells inside the map, (N, C)."""
    height, width = features.shape[2:]
    image, y, x = cells.unbind(dim=1)
    return as_rows(features).index_select(0, (image * height + y) * width + x)


def neighborhoods(cells: Tensor, kernel_size: int, features: Tensor) -> tuple[Tensor, Tensor]:
    """The k x k cells around each cell, clamped: (N * k * k, 3), and which were inside: (N * k * k, 1)."""
    steps = torch.arange(kernel_size, device=cells.device) - kernel_size // 2
    around = (cells[:, None] + torch.cartesian_prod(steps.new_zeros(1), steps, steps)).reshape(-1, 3)
    clamped = cells_at(xy_of(around).float(), around[:, 0], features)
    return clamped, (clamped == around).all(dim=1, keepdim=True)


def bilinear_corners(x: Tensor, y: Tensor, height: int, width: int) -> tuple[Tensor, Tensor]:
    """Indices into H * W and weights, each (..., 4), that interpolate at (x, y) with zeros outside."""
    columns, column_weights = _linear_taps(x, width)
    rows, row_weights = _linear_taps(y, height)
    indices = rows[..., :, None] * width + columns[..., None, :]
    weights = row_weights[..., :, None] * column_weights[..., None, :]
    return indices.flatten(-2), weights.flatten(-2)


def weighted_rows(table: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    """``sum_k weights[..., k] * table[indices[..., k]]``, without storing the single rows."""
    if torch.onnx.is_in_onnx_export() or table.is_mps:
        # ONNX has no such op, and nor has Apple's GPU before torch 2.10.
        return (table[indices] * weights[..., None]).sum(dim=-2)
    taps = indices.shape[-1]
    sums = functional.embedding_bag(
        indices.reshape(-1, taps), table, per_sample_weights=weights.reshape(-1, taps), mode="sum"
    )
    return sums.reshape(*indices.shape[:-1], table.shape[1])


def _linear_taps(position: Tensor, size: int) -> tuple[Tensor, Tensor]:
    below = position.detach().floor()
    fraction = position - below
    taps = torch.stack([below, below + 1], dim=-1).long()
    weights = torch.stack([1 - fraction, fraction], dim=-1) * ((taps >= 0) & (taps < size))
    return taps.clamp(0, size - 1), weights
