"""The guided transformer encoder (GTE): one encoder layer with deformable attention.

Shapes: B images, C channels, H x W cells, N queries, A attention heads, K keys for each head.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...errors import InputError
from .sampling import as_rows, bilinear_corners, read_cells, weighted_rows


class GuidedTransformerEncoder(nn.Module):
    """For the query x at cell q, with key map k = W_k x and head h:

    a_h = sum_i softmax_i(W_a x)_hi * V_h k_h(q + (W_o x)_hi)
    y = LN(x + W_m [a_1 ... a_A])
    output = LN(y + FFN(y))
    """

    def __init__(self, channels: int, num_heads: int = 8, num_keys: int = 9, ffn_channels: int = 256) -> None:
        super().__init__()
        if channels % num_heads:
            raise InputError(f"GTE's {num_heads} heads do not divide its {channels} channels")
        self.num_heads = num_heads
        self.num_keys = num_keys
        self.offsets = nn.Linear(channels, num_heads * num_keys * 2)
        self.attention = nn.Linear(channels, num_heads * num_keys)
        self.keys = nn.Conv2d(channels, channels, 1)
        self.values = nn.Conv1d(channels, channels, 1, groups=num_heads)
        self.merge = nn.Linear(channels, channels)
        self.attention_norm = nn.LayerNorm(channels)
        self.ffn = nn.Sequential(
            nn.Linear(channels, ffn_channels), nn.ReLU(), nn.Linear(ffn_channels, channels)
        )
        self.ffn_norm = nn.LayerNorm(channels)
        self._start_as_star()

    def forward(self, features: Tensor, cells: Tensor) -> Tensor:
        """The layer's output (N, C) at ``cells`` of ``features`` (B, C, H, W). Only the key map is dense."""
        # As a product over rows, the key map comes out in the layout that it is sampled in.
        rows = functional.linear(features.permute(0, 2, 3, 1), self.keys.weight.flatten(1), self.keys.bias)
        keys = rows.permute(0, 3, 1, 2).float()
        with torch.autocast(features.device.type, enabled=False):
            queries = read_cells(features, cells).float()
            attended = self.attention_norm(queries + self.merge(self._attend(queries, keys, cells)))
            return self.ffn_norm(attended + self.ffn(attended))

    def _attend(self, queries: Tensor, keys: Tensor, cells: Tensor) -> Tensor:
        channels, height, width = keys.shape[1:]
        heads = self.num_heads
        offsets = self.offsets(queries).reshape(-1, heads, self.num_keys, 2)
        attention = self.attention(queries).reshape(-1, heads, self.num_keys, 1).softmax(dim=2)
        image, y, x = cells[:, :, None, None].unbind(dim=1)
        places, weights = bilinear_corners(x + offsets[..., 0], y + offsets[..., 1], height, width)
        head = torch.arange(heads, device=keys.device)[:, None, None]
        rows = (image[..., None] * height * width + places) * heads + head
        table = as_rows(keys).reshape(-1, channels // heads)
        pooled = weighted_rows(table, rows.flatten(2), (weights * attention).flatten(2))
        # The attention weights sum to one, so projecting their sum equals summing the projections.
        return self.values(pooled.reshape(-1, channels, 1))[..., 0]

    @torch.no_grad()
    def _start_as_star(self) -> None:
        """Each head starts by looking 1 to K cells away in a direction of its own, with equal weights."""
        angles = torch.arange(self.num_heads) * (2 * math.pi / self.num_heads)
        directions = torch.stack([angles.cos(), angles.sin()], dim=1)
        self.offsets.bias.copy_((directions[:, None] * torch.arange(1, self.num_keys + 1)[:, None]).flatten())
        for parameter in (self.offsets.weight, *self.attention.parameters()):
            parameter.zero_()
