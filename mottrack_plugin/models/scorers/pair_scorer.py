"""The whole scorer: is this detection that track's, given all the other tracks?

Shapes: M tracks, N detections, P pairs, F encoder channels, D embedding channels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional

from ...errors import require_choice
from ...structures.boxes import Pairs
from ...tracking import TrackTable
from ...tracking.cues.appearance import HEADS
from ...tracking.cues.pair_features import PAIR_CUES, pair_cues
from .classifier import TwoClassOutput


@dataclass(frozen=True)
class Candidates:
    """One frame's detections as the scorer reads them: ``embeddings`` (N, D) and ``boxes`` (N, 4)."""

    embeddings: Tensor
    boxes: np.ndarray
    image_size: tuple[int, int]


@MODELS.register_module()
class PairScorer(BaseModule):
    """An appearance branch, a motion branch, and a classifier on each alone and on both.

    A track's memory is the appearance state and the motion state side by side.

    Args:
        pooling: ``None`` judges each track alone.
        corrector: For track extension; it may be left out.
        unit_embeddings: Normalise the embedding in place of the paper's ReLU.
        with_geometry: Also give the joint classifier the cues of ``pair_cues``, and the best IoU of
            any other track. This is not in the paper.
    """

    def __init__(
        self,
        encoder: dict[str, Any],
        appearance: dict[str, Any],
        motion: dict[str, Any],
        classifier: dict[str, Any],
        pooling: dict[str, Any] | None = None,
        corrector: dict[str, Any] | None = None,
        unit_embeddings: bool = False,
        with_geometry: bool = False,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.unit_embeddings = unit_embeddings
        self.with_geometry = with_geometry
        self.encoder = MODELS.build(encoder)
        self.appearance = MODELS.build(appearance)
        self.embedding = nn.Linear(self.encoder.out_channels, self.appearance.feature_channels)
        self.pooling = None if pooling is None else MODELS.build(pooling)
        self.motion = MODELS.build(motion)
        with_pooling = int(pooling is not None)
        appearance_channels = self.appearance.num_responses * (1 + with_pooling)
        motion_channels = self.motion.out_channels + with_geometry * (PAIR_CUES + with_pooling)
        self.appearance_head = TwoClassOutput(appearance_channels)
        self.motion_head = TwoClassOutput(self.motion.out_channels)
        self.classifier = MODELS.build(
            {**classifier, "appearance_channels": appearance_channels, "motion_channels": motion_channels}
        )
        self.corrector: Any = None
        if corrector is not None:
            self.corrector = MODELS.build({**corrector, "in_channels": self.encoder.out_channels})
        self.memory_size = self.appearance.state_size + self.motion.state_size

    def tensor(self, array: np.ndarray) -> Tensor:
        """``array`` on the scorer's device, with floats as fp32."""
        dtype = torch.float32 if array.dtype.kind == "f" else None
        weight = self.embedding.weight
        # A blocking copy would first wait for all that the GPU has yet to do.
        return torch.as_tensor(array, dtype=dtype).to(weight.device, non_blocking=weight.is_cuda)

    def embed(self, features: Tensor) -> Tensor:
        """The encoder's features (N, F) to embeddings (N, D)."""
        embeddings = self.embedding(features)
        return functional.normalize(embeddings, dim=1) if self.unit_embeddings else embeddings.relu()

    def remember(self, memory: Tensor, rows: np.ndarray, taken: Candidates) -> Tensor:
        """The memory after ``rows`` took their detections. A miss leaves appearance alone."""
        appearance, motion = self._split(memory)
        index = self.tensor(rows)
        appearance = appearance.index_copy(
            0, index, self.appearance.step(appearance[index], taken.embeddings)
        )
        motion = self.motion.step(
            motion, index, self.motion.embed(self.tensor(taken.boxes), taken.image_size)
        )
        return torch.cat([appearance, motion], dim=1)

    def forward(
        self,
        memory: Tensor,
        table: TrackTable,
        candidates: Candidates,
        pairs: Pairs,
        head: str = "joint",
        rivals: np.ndarray | None = None,
    ) -> Tensor:
        """The log-odds (P,) that each of ``pairs`` is one object.

        Args:
            head: Whose classifier answers: ``appearance``, ``motion`` or ``joint``.
            rivals: (M, N) or (M, 1), which responses enter the pool; by default all. Rows with the
                same key are branches of one track, at most one of which may be a rival.
        """
        require_choice("head", head, HEADS)
        appearance_state, motion_state = self._split(memory)
        rows, columns = self.tensor(np.stack(pairs))
        with_rivals = self._pooler(table, rows, columns, len(candidates.boxes), rivals)
        if head != "motion":
            appearance = with_rivals(self.appearance(appearance_state, candidates.embeddings))
            if head == "appearance":
                return self.appearance_head(appearance)
        inputs = self.motion.embed(self.tensor(candidates.boxes), candidates.image_size)
        motion = self.motion(motion_state, inputs, rows, columns)
        if head == "motion":
            return self.motion_head(motion)
        if self.with_geometry:
            cues, overlap = pair_cues(table, candidates.boxes, *pairs)
            rival_overlap = with_rivals(2 * self.tensor(overlap)[..., None])[:, 1:]
            motion = torch.cat([motion, self.tensor(cues), rival_overlap], dim=1)
        return self.classifier(appearance, motion)

    def _pooler(
        self, table: TrackTable, rows: Tensor, columns: Tensor, count: int, rivals: np.ndarray | None
    ) -> Callable[[Tensor], Tensor]:
        """From the responses (M, N, R) of all to [m+; m-] for each pair; m+ alone without pooling."""
        keys, inverse = np.unique(table.keys, return_inverse=True)
        owners = self.tensor(inverse) if len(keys) < len(inverse) else None
        mask = None if rivals is None else self.tensor(rivals)[..., None]
        own_places = rows * count + columns
        pooled_places = own_places if owners is None else owners[rows] * count + columns

        def with_rivals(responses: Tensor) -> Tensor:
            own = responses.flatten(0, 1).index_select(0, own_places)
            if self.pooling is None:
                return own
            entering = responses if mask is None else responses * mask
            if owners is not None:
                entering = responses.new_zeros(len(keys), *responses.shape[1:]).index_add(0, owners, entering)
            return torch.cat(
                [own, self.pooling(entering).flatten(0, 1).index_select(0, pooled_places)], dim=1
            )

        return with_rivals

    def _split(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        return memory[:, : self.appearance.state_size], memory[:, self.appearance.state_size :]
