"""Channel pruning inside ResNet's basic blocks, with a least-squares refit of what is left.

Shapes: B images, C channels inside the wide block, K inside the narrow one.
"""

from collections.abc import Sequence
from typing import Any

import torch
from timm.models.resnet import BasicBlock, ResNet
from torch import Tensor
from torch.nn import functional

# As a share of the mean second moment. It keeps the refit near the old filters where samples are few.
_RIDGE = 1e-3
_PATCHES_FOR_A_BATCH = 6000


@torch.no_grad()
def prune_trunk(wide: ResNet, narrow: ResNet, batches: Sequence[Tensor]) -> None:
    """Fill the blocks of ``narrow``, whose other weights equal ``wide``'s, from normalised images.

    Each block is fitted to the wide trunk's output, so it also makes up for the errors before it.
    """
    own = true = [wide.maxpool(wide.act1(wide.bn1(wide.conv1(each)))) for each in batches]
    blocks = ([each for each in trunk.modules() if isinstance(each, BasicBlock)] for trunk in (wide, narrow))
    for source, block in zip(*blocks, strict=True):
        inner = [_inner(source, each) for each in true]
        kept = _most_telling(inner, source, block.conv1.out_channels)
        block.conv1.weight.copy_(source.conv1.weight[kept])
        block.bn1.load_state_dict(
            {key: value[kept] if value.ndim else value for key, value in source.bn1.state_dict().items()}
        )
        shortcut = source.downsample or torch.nn.Identity()
        sums = [source.bn2(source.conv2(x)) + shortcut(y) for x, y in zip(inner, true, strict=True)]
        residuals = [each - shortcut(x) for each, x in zip(sums, own, strict=True)]
        _refit(block, [_inner(block, each) for each in own], residuals)
        own, true = [block(each) for each in own], [each.relu() for each in sums]


def _inner(block: BasicBlock, inputs: Tensor) -> Tensor:
    return block.bn1(block.conv1(inputs)).relu()


def _most_telling(inner: Sequence[Tensor], block: BasicBlock, count: int) -> list[int]:
    """Greedily, the channels from which the rest are predicted best, each weighted by its effect.

    With their covariance S, taking channel j explains |S_j|^2 / S_jj, and leaves S - S_j S_j^T / S_jj.
    """
    effects = (block.conv2.weight * _scale(block.bn2)[:, None, None, None]).transpose(0, 1).flatten(1)
    samples = torch.cat([each.transpose(0, 1).flatten(1) for each in inner], dim=1)
    covariance = torch.cov(samples * effects.norm(dim=1, keepdim=True)).double()
    kept: list[int] = []
    for _ in range(count):
        variances = covariance.diagonal().clamp(min=1e-12)
        explained = covariance.square().sum(dim=0) / variances
        explained[kept] = -1
        kept.append(best := int(explained.argmax()))
        covariance = covariance - torch.outer(covariance[best], covariance[best]) / variances[best]
    return sorted(kept)


def _refit(block: BasicBlock, inner: Sequence[Tensor], residuals: Sequence[Tensor]) -> None:
    """Ridge regression from 3 x 3 patches of ``inner`` to ``residuals``, into ``conv2`` and ``bn2``."""
    patches, targets = [], []
    for x, y in zip(inner, residuals, strict=True):
        step = max(round((x[:, 0].numel() / _PATCHES_FOR_A_BATCH) ** 0.5), 1)
        patches.append(functional.unfold(x, 3, padding=1, stride=step).mT.flatten(0, 1))
        targets.append(y[..., ::step, ::step].flatten(2).mT.flatten(0, 1))
    x, y = torch.cat(patches), torch.cat(targets)
    centered = x - x.mean(dim=0)
    moments = (centered.T @ centered).double()
    ridge = _RIDGE * moments.diagonal().mean() * torch.eye(len(moments))
    filters = torch.linalg.solve(moments + ridge, (centered.T @ y).double()).float()
    # The norm gets the statistics that it will see in training, and the filters keep their old size.
    outputs = x @ filters
    factors = block.conv2.weight.flatten(1).norm(dim=1).mean() / filters.norm(dim=0).clamp(min=1e-12)
    block.conv2.weight.copy_((filters * factors).T.reshape(block.conv2.weight.shape))
    norm: Any = block.bn2  # timm types it as any module.
    norm.running_mean.copy_(outputs.mean(dim=0) * factors)
    norm.running_var.copy_(outputs.var(dim=0) * factors**2)
    norm.weight.copy_((norm.running_var + norm.eps).sqrt() / factors)
    norm.bias.copy_(y.mean(dim=0))


def _scale(norm: Any) -> Tensor:
    return norm.weight / (norm.running_var + norm.eps).sqrt()
