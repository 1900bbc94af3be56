"""What the association network and the mending network are built from."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

# exp() of more would cost the sums of other pairs their precision.
_LARGEST_EXPONENT = 8.0


class RivalPooling(nn.Module):
    """Multi-track pooling, for both sides. Each pair is told a smooth maximum over the other pairs of its
    detection, and one over the other pairs of its track: log(1 + sum of exp(message)).

    Args:
        pools: False hands each pair zeros, for an ablation.
    """

    def __init__(self, channels: int, pooled_channels: int, pools: bool) -> None:
        super().__init__()
        self.pools = pools
        self.message = nn.Linear(channels, pooled_channels)
        self.merge = nn.Linear(channels + 2 * pooled_channels, channels)

    def forward(self, pairs: Tensor, inputs: Any) -> tuple[Tensor, Tensor, Tensor]:
        """The pairs' new states, and the pools over all pairs of each track and of each detection."""
        messages = self.message(pairs).clamp(max=_LARGEST_EXPONENT).exp()
        sums, others = [], []
        for owners, count in (
            (inputs.rows, inputs.tracks.shape[0]),
            (inputs.columns, inputs.detections.shape[0]),
        ):
            total = messages.new_ones(count, messages.shape[1]).index_put(
                (owners,), messages, accumulate=True
            )
            sums.append(total)
            others.append((total.index_select(0, owners) - messages).log() if self.pools else 0 * messages)
        return pairs + self.merge(torch.cat([pairs, *others], dim=1)).relu(), sums[0], sums[1]


def compressed(features: Tensor) -> Tensor:
    """Near 0 they stay as they are, and far out they grow as their square root."""
    return features / (1 + features.abs()).sqrt()


def layers(*widths: int) -> nn.Sequential:
    stack = [nn.Linear(before, after) for before, after in pairwise(widths)]
    for layer in stack:
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(*(each for layer in stack for each in (layer, nn.ReLU())))


def starting_at(channels: int, values: list[int]) -> nn.Linear:
    """A layer that gives these values until it is trained."""
    layer = nn.Linear(channels, len(values))
    layer.weight.data.zero_()
    layer.bias.data.copy_(torch.tensor(values))
    return layer
