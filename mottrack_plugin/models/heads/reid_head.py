"""The ReID head: an embedding for each object, computed at its centre alone."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor
from torch.nn import functional

from ..layers.branch import Branch
from ..layers.gte import GuidedTransformerEncoder
from ..layers.sampling import all_cells, cells_at
from .center_targets import CenterTargets


@MODELS.register_module()
class GTEReIDHead(BaseModule):
    """GTE, then a two-layer branch to the embedding.

    Args:
        in_channels: The ReID map's channels.
        level: Which of the neck's levels is the ReID map.
        stride: That level's input pixels for each cell.
        with_gte: Without it, this is FairMOT's head.
        num_heads, num_keys, ffn_channels: GTE's attention heads, samples for each head, and FFN width.
        kernel_size: The branch's first convolution. GTE runs at its square times as many cells.
    """

    def __init__(
        self,
        in_channels: int,
        embed_channels: int = 128,
        hidden_channels: int = 256,
        level: int = 0,
        stride: int = 4,
        with_gte: bool = True,
        num_heads: int = 8,
        num_keys: int = 9,
        ffn_channels: int = 256,
        kernel_size: int = 3,
        loss_identity: dict[str, Any] | None = None,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.level = level
        self.stride = stride
        self.gte = (
            GuidedTransformerEncoder(in_channels, num_heads, num_keys, ffn_channels) if with_gte else None
        )
        self.embedding = Branch(in_channels, hidden_channels, embed_channels, kernel_size)
        self.loss_identity = MODELS.build(
            {"type": "mmdet.IdentityLoss", "embed_channels": embed_channels, **(loss_identity or {})}
        )

    def forward(self, levels: Sequence[Tensor]) -> Tensor:
        """The dense map (B, embed_channels, H, W), not normalised. Training and tracking never need it."""
        features = levels[self.level]
        if self.gte is not None:
            batch, channels, height, width = features.shape
            encoded = self.gte(features, all_cells(features))
            features = encoded.reshape(batch, height, width, channels).permute(0, 3, 1, 2)
        return self.embedding(features)

    def embed_cells(self, features: Tensor, cells: Tensor) -> Tensor:
        """What ``forward`` gives at ``cells`` (N, 3: image, y, x): (N, embed_channels)."""
        return self.embedding.at(features, cells, None if self.gte is None else partial(self.gte, features))

    def predict(self, levels: Sequence[Tensor], centers: Tensor) -> Tensor:
        """Unit embeddings at ``centers`` (N, 2: x, y in input pixels) of a single image."""
        features = levels[self.level]
        cells = cells_at(centers / self.stride, torch.zeros_like(centers[:, 0], dtype=torch.long), features)
        return functional.normalize(self.embed_cells(features, cells), dim=1)

    def loss(self, levels: Sequence[Tensor], samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        features = levels[self.level]
        cells = CenterTargets.of([sample.gt_instances for sample in samples], self.stride, features).cells
        identities = torch.cat([sample.gt_instances.instances_ids for sample in samples])
        known = (identities >= 0).nonzero()[:, 0]
        return {
            "loss_identity": self.loss_identity(self.embed_cells(features, cells[known]), identities[known])
        }
