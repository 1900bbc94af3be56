"""Simpler appearance memories with ``BilinearLSTM``'s interface, to compare it with."""

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional

from .bilinear_lstm import step_lstm


@MODELS.register_module()
class RunningAverageMemory(nn.Module):
    """Answers with ``cosine_scale`` times the cosine to a running average. It has no weights."""

    num_responses = 1

    def __init__(self, feature_channels: int, momentum: float = 0.9, cosine_scale: float = 4.0) -> None:
        super().__init__()
        self.feature_channels = self.state_size = feature_channels
        self.momentum = momentum
        self.cosine_scale = cosine_scale

    def step(self, state: Tensor, features: Tensor) -> Tensor:
        return functional.normalize(self.momentum * state + (1 - self.momentum) * features, dim=1)

    def forward(self, state: Tensor, features: Tensor) -> Tensor:
        return self.cosine_scale * (state @ features.T)[..., None]


@MODELS.register_module()
class PlainLSTMMemory(BaseModule):
    """An LSTM whose hidden vector meets a detection additively, in two fully connected layers."""

    def __init__(
        self,
        feature_channels: int,
        hidden_channels: int = 256,
        num_responses: int = 8,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.feature_channels = feature_channels
        self.num_responses = num_responses
        self.state_size = 2 * hidden_channels
        self.cell = nn.LSTMCell(feature_channels, hidden_channels)
        self.from_track = nn.Linear(hidden_channels, feature_channels)
        self.from_detection = nn.Linear(feature_channels, feature_channels, bias=False)
        self.respond = nn.Linear(feature_channels, num_responses)

    def step(self, state: Tensor, features: Tensor) -> Tensor:
        return step_lstm(self.cell, self._widen(features), state)

    def forward(self, state: Tensor, features: Tensor) -> Tensor:
        tracks = self.from_track(state[:, : self.cell.hidden_size])
        return self.respond(torch.relu(tracks[:, None] + self.from_detection(self._widen(features))))

    def _widen(self, features: Tensor) -> Tensor:
        """Unit vectors have tiny entries, while the layers start out expecting a variance of one."""
        return features * self.feature_channels**0.5
