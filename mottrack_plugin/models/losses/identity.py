"""The identity loss: a classifier over the training set's identities."""

import math
from typing import Any

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional

from ...errors import InputError


@MODELS.register_module()
class IdentityLoss(BaseModule):
    """Mean cross-entropy of W (s e / |e|) + b over n identities, with s = sqrt(2) ln n.

    Nobody states n: a checkpoint brings its own, and ``IdentityCountHook`` sets the dataset's.
    """

    def __init__(
        self, embed_channels: int, label_smoothing: float = 0.0, init_cfg: OptMultiConfig = None
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.label_smoothing = label_smoothing
        self.classifier = nn.Linear(embed_channels, 1)

    @property
    def num_identities(self) -> int:
        return self.classifier.out_features

    def reset(self, num_identities: int) -> None:
        """Start a new classifier inside the same parameters, which an optimiser may already hold."""
        fresh = nn.Linear(self.classifier.in_features, num_identities, device=self.classifier.weight.device)
        for parameter, replacement in zip(self.classifier.parameters(), fresh.parameters(), strict=True):
            parameter.data, parameter.grad = replacement.data, None
        self.classifier.out_features = num_identities

    def forward(self, embeddings: Tensor, identities: Tensor) -> Tensor:
        """``embeddings`` (N, embed_channels) and ``identities`` (N,), where -1 is unknown. N may be 0."""
        if (identities >= self.num_identities).any():
            raise InputError(
                f"identity {int(identities.max())} is beyond the classifier's {self.num_identities}; "
                "add dict(type='IdentityCountHook') to the config's custom_hooks"
            )
        # ln 1 would be a scale of zero.
        scale = math.sqrt(2) * math.log(max(self.num_identities, 2))
        with torch.autocast(embeddings.device.type, enabled=False):
            logits = self.classifier(scale * functional.normalize(embeddings.float(), dim=1))
        total = functional.cross_entropy(
            logits, identities, ignore_index=-1, reduction="sum", label_smoothing=self.label_smoothing
        )
        return total / (identities >= 0).sum().clamp(min=1)

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *args: Any) -> None:
        stored = state_dict.get(f"{prefix}classifier.weight")
        if stored is not None and len(stored) != self.num_identities:
            self.reset(len(stored))
        super()._load_from_state_dict(state_dict, prefix, *args)
