"""The network in training, as the tracker sees it."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from ..tracking.part import SharedWeights


class Player(SharedWeights):
    """A copy of an ``AssociationNetwork`` on the CPU, in memory that the dataloader's workers share."""

    def __init__(self, network: nn.Module) -> None:
        self._network = deepcopy(network).cpu().requires_grad_(False)
        # As views of one vector, the weights come from a GPU in one copy.
        self._weights = parameters_to_vector(self._network.parameters()).share_memory_()
        vector_to_parameters(self._weights, self._network.parameters())

    @torch.no_grad()
    def follow(self, network: nn.Module) -> None:
        self._weights.copy_(parameters_to_vector(network.parameters()))

    @torch.inference_mode()
    def decide(self, inputs: tuple[np.ndarray, ...]) -> Any:
        decisions = self._network(*map(torch.from_numpy, inputs))
        return decisions._make(each.numpy() for each in decisions)
