"""The classifier over a pair's appearance and motion."""

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn

# A crowd's pairs go through the layers in chunks that fit the CPU's cache.
PAIRS_AT_ONCE = 4096


class TwoClassOutput(nn.Linear):
    """The log-odds of class 1, "the same object", under a softmax over two classes."""

    def __init__(self, in_channels: int) -> None:
        super().__init__(in_channels, 2)

    def forward(self, features: Tensor) -> Tensor:
        different, same = super().forward(features).unbind(dim=-1)
        return same - different


@MODELS.register_module()
class JointClassifier(BaseModule):
    """Two layers on each branch, one on both together, and the output.

    Args:
        widths: Of the appearance and the motion layers. By default, those of their inputs.
    """

    def __init__(
        self,
        appearance_channels: int,
        motion_channels: int,
        widths: tuple[int, int] | None = None,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        appearance_width, motion_width = widths or (appearance_channels, motion_channels)
        width = appearance_width + motion_width
        self.appearance = _two_layers(appearance_channels, appearance_width)
        self.dropout = nn.Dropout(0.0)
        self.motion = _two_layers(motion_channels, motion_width)
        self.merge = nn.Sequential(nn.Linear(width, width), nn.ReLU(inplace=True), TwoClassOutput(width))

    def forward(self, appearance: Tensor, motion: Tensor) -> Tensor:
        """The log-odds (P,) of P pairs."""
        chunks = zip(appearance.split(PAIRS_AT_ONCE), motion.split(PAIRS_AT_ONCE), strict=True)
        return torch.cat([self._classify(*chunk) for chunk in chunks])

    def _classify(self, appearance: Tensor, motion: Tensor) -> Tensor:
        return self.merge(torch.cat([self.dropout(self.appearance(appearance)), self.motion(motion)], dim=1))


def _two_layers(in_channels: int, width: int) -> nn.Sequential:
    relu = nn.ReLU(inplace=True)
    return nn.Sequential(nn.Linear(in_channels, width), relu, nn.Linear(width, width), relu)
