"""The mending network, which links pieces and refines boxes, and the model that trains it."""

from typing import Any

import torch
from mmdet.registry import MODELS
from mmengine.model import BaseModel, BaseModule
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ...errors import InputError
from ...offline.interface import (
    APPEARANCE_FEATURES,
    BOX_FEATURES,
    LINK_FEATURES,
    LINK_STANDS,
    PIECE_FEATURES,
    SMOOTHERS,
    Decisions,
    Inputs,
    Targets,
)
from ...tracking.learned.interface import OFFSET_GAIN
from .layers import RivalPooling, compressed, layers, starting_at
from .model import box_terms, in_float32

# An untrained network keeps the links that stand, with these log-odds.
_FORMER_ODDS = 3.0
# The largest weight of a term of appearance.
_MOST_TRUST = 2.0


@MODELS.register_module()
class MendingNetwork(BaseModule):
    """Scores each link in view of its rivals for the same end and the same start.

    Args:
        channels, box_channels: The width of a link's state, and of a box's.
        rounds, pooled_channels: How often rivals are pooled, and how wide their messages are.
    """

    def __init__(
        self,
        channels: int = 64,
        box_channels: int = 96,
        rounds: int = 3,
        pooled_channels: int = 16,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.piece_encoder = layers(PIECE_FEATURES, channels, channels)
        self.from_end, self.from_start = (nn.Linear(channels, channels, bias=False) for _ in range(2))
        self.from_link = nn.Linear(2 * LINK_FEATURES, channels)
        self.link_encoder = layers(channels, channels, channels)
        self.poolings = nn.ModuleList(RivalPooling(channels, pooled_channels, True) for _ in range(rounds))
        self.link, self.trust = starting_at(channels, [0]), starting_at(channels, [-2] * APPEARANCE_FEATURES)
        self.box_encoder = layers(BOX_FEATURES + 4 * SMOOTHERS, box_channels, box_channels, box_channels)
        self.keep, self.smoothing = (
            starting_at(box_channels, [2]),
            starting_at(box_channels, [0] * 4 * SMOOTHERS),
        )

    def forward(
        self,
        tracks: Tensor,
        detections: Tensor,
        pairs: Tensor,
        appearance: Tensor,
        boxes: Tensor,
        rows: Tensor,
        columns: Tensor,
    ) -> Decisions[Tensor]:
        inputs = Inputs(tracks, detections, pairs, appearance, boxes, rows, columns)
        links = self.from_link(compressed(torch.cat([pairs, pairs.abs()], dim=1)))
        links = links + self.from_end(self.piece_encoder(compressed(tracks))).index_select(0, rows)
        links = links + self.from_start(self.piece_encoder(compressed(detections))).index_select(0, columns)
        links = self.link_encoder(links.relu())
        for pooling in self.poolings:
            links = pooling(links, inputs)[0]
        evidence = _MOST_TRUST * (self.trust(links).sigmoid() * appearance).sum(dim=1)
        link_odds = self.link(links).flatten() + evidence + _FORMER_ODDS * pairs[:, LINK_STANDS]

        ways = boxes[:, : 4 * SMOOTHERS]
        states = self.box_encoder(compressed(torch.cat([boxes, ways.abs()], dim=1)))
        offsets = (self.smoothing(states).tanh() * ways).unflatten(1, (SMOOTHERS, 4)).sum(dim=1)
        return Decisions(link_odds, self.keep(states).flatten(), offsets / OFFSET_GAIN)


@MODELS.register_module()
class LearnedMending(BaseModel):
    """Trains a ``MendingNetwork`` in ``HindsightLoop``."""

    def __init__(self, association: dict[str, Any], init_cfg: dict[str, Any] | None = None) -> None:
        super().__init__(init_cfg=init_cfg)
        self.association = MODELS.build(association)

    def forward(self, inputs: Inputs[Tensor], data_samples: Any = None, mode: str = "loss") -> Any:
        if mode != "loss":
            raise InputError(f"LearnedMending has no mode {mode!r}; it works through `mottrack mend`")
        targets = Targets(*in_float32(data_samples))
        with torch.autocast(inputs.tracks.device.type, enabled=False):
            decisions = self.association(*in_float32(inputs))
        links = binary_cross_entropy_with_logits(
            decisions.link_odds, targets.is_same, targets.link_weights, reduction="sum"
        )
        keep, boxes = box_terms(
            decisions.box_odds, decisions.box_offsets, targets.box_offsets, targets.box_counts
        )
        count = max(len(inputs.boxes), 1)
        return {
            "loss_links": links / max(len(inputs.tracks), 1),
            "loss_keep": keep / count,
            "loss_boxes": boxes / count,
        }
