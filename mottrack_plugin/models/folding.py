"""Batch norms folded into the convolutions before them, for inference."""

from itertools import pairwise
from typing import TypeVar, cast

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from .backbones.timm_backbone import TimmTrunk
from .necks.dla_up import DLAUpNeck
from .necks.top_down import TopDownNeck

Model = TypeVar("Model", bound=nn.Module)
# In these, a plain batch norm that is declared right after a convolution also runs right after it.
_FOLDABLE_TRUNKS = ("resnet", "dla")


@torch.no_grad()
def fold_norms(model: Model) -> Model:
    """Fold where that is known to be exact, and go channels-last. The model can no longer be trained."""
    for part in list(model.modules()):
        is_known_trunk = isinstance(part, TimmTrunk) and part.model_name.startswith(_FOLDABLE_TRUNKS)
        if is_known_trunk or isinstance(part, DLAUpNeck | TopDownNeck):
            for block in list(part.modules()):
                _fold_children(block)
    return model.to(memory_format=torch.channels_last)


def _fold_children(block: nn.Module) -> None:
    for (_, convolution), (name, norm) in pairwise(list(block.named_children())):
        if isinstance(convolution, nn.Conv2d) and type(norm) is nn.BatchNorm2d:
            statistics = cast(tuple[Tensor, Tensor], (norm.running_mean, norm.running_var))
            convolution.weight, convolution.bias = fuse_conv_bn_weights(
                convolution.weight, convolution.bias, *statistics, norm.eps, norm.weight, norm.bias
            )
            setattr(block, name, nn.Identity())
