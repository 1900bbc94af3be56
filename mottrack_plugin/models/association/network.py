"""The association network: it scores each pair of a track and a detection in view of all its rivals."""

from typing import NamedTuple

import torch
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from ...tracking.learned.features import TO_EDGES
from ...tracking.learned.interface import (
    APPEARANCE_FEATURES,
    DETECTION_FEATURES,
    OFFSET_GAIN,
    PAIR_FEATURES,
    PAIR_IOU,
    TRACK_FEATURES,
    Decisions,
    Inputs,
)
from ...tracking.motion.trail import DISPLACEMENTS
from .layers import RivalPooling, compressed, layers, starting_at

# Offsets are judged in eight coordinates: centre and size, and the four edges.
_COORDINATES = 8
# The least and the largest logarithm of a spread, in offsets times OFFSET_GAIN.
_LOG_SPREADS = (-3.5, 4.0)
# The largest weight of a term of appearance.
_MOST_TRUST = 3.0


class Reasons(NamedTuple):
    """For each pair: the log-odds of ``Targets.is_same`` and ``Targets.follows``, and the negative
    log-likelihood of its offset, as a mean over the coordinates."""

    same_odds: Tensor
    follows_odds: Tensor
    surprise: Tensor


@MODELS.register_module()
class AssociationNetwork(BaseModule):
    """Makes all of ``LearnedTracker``'s decisions about a frame in one pass.

    A box is never moved by a learned constant, only by learned shares of the track's own displacements and
    of the way to the detection. So the network cannot learn one detector's bias.

    Appearance only adds to a match's log-odds, with a weight that the network gives each pair: little for a
    hidden object, more after a long gap. Simulated embeddings would teach the other decisions false lessons.

    Args:
        channels: The width of a pair's state, which sets the time that a crowd takes.
        track_channels: That of a track's.
        rounds, pooled_channels: How often rivals are pooled, and how wide their messages are.
        continuity_share: A match's log-odds are a mean of two: that the detection shows the object which the
            track has mostly followed, and the one which it followed last. The first undoes swaps, and the
            second, with this share, keeps two tracks from swapping to and fro.
    """

    expand: Tensor
    add_up: Tensor
    average: Tensor
    weigh: Tensor
    to_edges: Tensor
    from_edges: Tensor

    def __init__(
        self,
        channels: int = 48,
        track_channels: int = 64,
        rounds: int = 2,
        pooled_channels: int = 12,
        continuity_share: float = 0.35,
        pools: bool = True,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.track_encoder = layers(TRACK_FEATURES, track_channels, track_channels)
        self.detection_encoder = layers(DETECTION_FEATURES, channels)
        self.next_detection, self.next_truth = (
            starting_at(track_channels, [0] * 4 * DISPLACEMENTS) for _ in range(2)
        )
        self.spreads = starting_at(track_channels, [0] * _COORDINATES)
        self.detection_spreads = starting_at(channels, [0] * _COORDINATES)
        self.from_track = nn.Linear(track_channels, channels, bias=False)
        self.from_detection = nn.Linear(channels, channels, bias=False)
        self.from_pair = nn.Linear(PAIR_FEATURES + 2 * _COORDINATES + 1, channels)
        self.pair_encoder = layers(channels, channels)
        self.poolings = nn.ModuleList(RivalPooling(channels, pooled_channels, pools) for _ in range(rounds))
        self.continuity_share = continuity_share
        self.match, self.matched = starting_at(channels, [2, 2]), starting_at(channels, [2])
        self.trust = starting_at(channels, [-2] * APPEARANCE_FEATURES)
        self.smoothing = starting_at(channels, [0] * _COORDINATES)
        self.miss_encoder = layers(track_channels + pooled_channels, channels // 2)
        self.missed, self.returns = starting_at(channels // 2, [-2]), starting_at(channels // 2, [2])
        self.birth = nn.Sequential(
            layers(channels + pooled_channels, channels // 2), starting_at(channels // 2, [1])
        )
        edges = torch.from_numpy(TO_EDGES)
        self.register_buffer("expand", torch.cat([torch.eye(4), edges], dim=1), persistent=False)
        self.register_buffer("to_edges", edges, persistent=False)
        self.register_buffer("from_edges", edges.inverse().contiguous(), persistent=False)
        self.register_buffer("average", torch.full((_COORDINATES, 1), 1 / _COORDINATES), persistent=False)
        self.register_buffer("weigh", torch.full((APPEARANCE_FEATURES, 1), _MOST_TRUST), persistent=False)
        self.register_buffer("add_up", torch.eye(4).repeat(DISPLACEMENTS, 1), persistent=False)

    def forward(
        self,
        tracks: Tensor,
        detections: Tensor,
        pairs: Tensor,
        appearance: Tensor,
        rows: Tensor,
        columns: Tensor,
    ) -> Decisions[Tensor]:
        return self.explain(Inputs(tracks, detections, pairs, appearance, rows, columns))[0]

    def explain(self, inputs: Inputs[Tensor]) -> tuple[Decisions[Tensor], Reasons]:
        rows, offsets = inputs.rows, inputs.pairs[:, :4]
        tracks = self.track_encoder(compressed(inputs.tracks))
        detections = self.detection_encoder(compressed(inputs.detections))

        displacements = inputs.tracks[:, : 4 * DISPLACEMENTS]
        expected = (self.next_detection(tracks) * displacements) @ self.add_up
        believed = (self.next_truth(tracks) * displacements) @ self.add_up
        log_spreads = self.spreads(tracks).index_select(0, rows)
        log_spreads = (
            log_spreads + self.detection_spreads(detections).index_select(0, inputs.columns)
        ).clamp(*_LOG_SPREADS)
        innovations = (offsets - expected.index_select(0, rows)) @ self.expand / log_spreads.exp()

        # The negative log-likelihood under Student's t with two degrees of freedom, without its constant.
        surprise = (1.5 * (1 + innovations * innovations / 2).log() + log_spreads) @ self.average

        pairs = self.from_pair(
            compressed(torch.cat([inputs.pairs, innovations, innovations.abs(), surprise], dim=1))
        )
        pairs = pairs + self.from_track(tracks).index_select(0, rows)
        pairs = pairs + self.from_detection(detections).index_select(0, inputs.columns)
        pairs = self.pair_encoder(pairs.relu())
        for pooling in self.poolings:
            pairs, of_tracks, of_detections = pooling(pairs, inputs)

        shares = self.smoothing(pairs).sigmoid()
        correction = (believed.index_select(0, rows) - offsets) * shares[:, :4] @ self.to_edges
        missed = self.miss_encoder(torch.cat([tracks, of_tracks.log()], dim=1))
        evidence = (self.trust(pairs).sigmoid() * inputs.appearance) @ self.weigh
        # The last two terms let an untrained network make tracks.
        same, follows = (self.match(pairs) + (evidence - surprise + inputs.pairs[:, PAIR_IOU, None])).unbind(
            1
        )
        decisions = Decisions(
            match_odds=same.lerp(follows, self.continuity_share),
            matched_odds=self.matched(pairs).flatten(),
            matched_offsets=(offsets + correction * shares[:, 4:] @ self.from_edges) / OFFSET_GAIN,
            missed_odds=self.missed(missed).flatten(),
            missed_offsets=believed / OFFSET_GAIN,
            return_odds=self.returns(missed).flatten(),
            birth_odds=self.birth(torch.cat([detections, of_detections.log()], dim=1)).flatten(),
        )
        return decisions, Reasons(same, follows, surprise.flatten())
