"""The Bilinear LSTM. Shapes: M tracks, N detections, D feature channels, R templates."""

from collections.abc import Sequence

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional

from ...errors import InputError


def step_lstm(cell: nn.LSTMCell, inputs: Tensor, state: Tensor) -> Tensor:
    """One step of ``cell``, whose ``state`` is h and c side by side."""
    hidden, memory = state.chunk(2, dim=1)
    return torch.cat(cell(inputs, (hidden, memory)), dim=1)


@MODELS.register_module()
class BilinearLSTM(BaseModule):
    """A track's appearance memory. Its hidden vector is R templates H, and answers x with ReLU(H x).

    Args:
        momenta: One for each template, which then starts as a running average of the features that
            keeps this share of its past. Without them the weights start at random, as in the paper.
        cosine_scale: If set, templates are normalised, so that a response is this times a cosine
            and a young track answers as loudly as an old one.
    """

    def __init__(
        self,
        feature_channels: int = 256,
        num_templates: int = 8,
        momenta: Sequence[float] | None = None,
        cosine_scale: float | None = None,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.feature_channels = feature_channels
        self.num_responses = num_templates
        self.state_size = 2 * num_templates * feature_channels
        self.cosine_scale = cosine_scale
        self.cell = nn.LSTMCell(feature_channels, num_templates * feature_channels)
        for name, parameter in self.cell.named_parameters():
            nn.init.normal_(parameter, std=0.02 if "weight" in name and momenta is None else 0)
        if momenta is not None:
            self._start_as_running_averages(momenta)

    def step(self, state: Tensor, features: Tensor) -> Tensor:
        """The states (M, state_size) after each track has taken its row of ``features`` (M, D)."""
        return step_lstm(self.cell, features, state)

    def forward(self, state: Tensor, features: Tensor) -> Tensor:
        """Every track's responses to every detection's ``features`` (N, D): (M, N, R)."""
        templates = state[:, : self.cell.hidden_size].unflatten(
            1, (self.num_responses, self.feature_channels)
        )
        if self.cosine_scale is not None:
            templates = self.cosine_scale * functional.normalize(templates, dim=2)
        return (templates @ features.T).transpose(1, 2).relu()

    @torch.no_grad()
    def _start_as_running_averages(self, momenta: Sequence[float]) -> None:
        """c = m c + (1 - m) tanh(x), with the output gate open."""
        if len(momenta) != self.num_responses:
            raise InputError(f"BilinearLSTM has {self.num_responses} templates, but {len(momenta)} momenta")
        keep = torch.tensor(momenta).repeat_interleave(self.feature_channels).logit()
        input_bias, forget_bias, _, output_bias = self.cell.bias_ih.chunk(4)
        input_bias.copy_(-keep)
        forget_bias.copy_(keep)
        output_bias.fill_(3)
        self.cell.weight_ih.chunk(4)[2].copy_(torch.eye(self.feature_channels).repeat(self.num_responses, 1))
