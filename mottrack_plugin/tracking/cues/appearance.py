"""Cues from a trained pair scorer: the Bilinear LSTM with multi-track pooling.

The scorer's weights are handed in as ``scorers``, and answer in arrays. Each track's LSTM states are the
columns ``appearance_memory`` and ``motion_memory`` of the table.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from mmdet.registry import TASK_UTILS

from ...errors import require_choice
from ...structures import Detections
from ...structures.boxes import Pairs, require_few_pairs
from ..gates import is_long_lost
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Cue

APPEARANCE_MEMORY, MOTION_MEMORY = "appearance_memory", "motion_memory"
HEADS = ("appearance", "motion", "joint")
# So many responses take the memory of one pair that is scored in full.
_RESPONSES_FOR_A_PAIR = 4


def require_few_responses(table: TrackTable, detections: Detections) -> None:
    """Pooling needs every track's response to every detection."""
    require_few_pairs(len(table) * len(detections) // _RESPONSES_FOR_A_PAIR)


class Scorer(Protocol):
    """A pair scorer on arrays. A memory of ``None`` is that of new tracks."""

    name: str

    def log_odds(self, table: TrackTable, detections: Detections, pairs: Pairs, head: str) -> np.ndarray: ...
    def next_appearance(self, memory: np.ndarray | None, detections: Detections) -> np.ndarray: ...
    def next_motion(
        self, memory: np.ndarray | None, rows: np.ndarray, detections: Detections
    ) -> np.ndarray: ...
    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray: ...
    def corrected(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray: ...


class Scorers(Protocol):
    def can_read(self, detections: Detections) -> bool: ...
    def reading(self, detections: Detections) -> Scorer:
        """The scorer whose embeddings are among the detections' features."""


@dataclass(kw_only=True)
class _RememberingCue(Cue):
    """A weak detection is mostly a hidden person, whose crop shows someone else. It is not remembered."""

    scorers: Scorers
    strong_score: float = option(high=1)
    needs_scorer = True

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        return {APPEARANCE_MEMORY: self.scorers.reading(detections).next_appearance(None, detections)}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        is_strong = detections.scores >= self.strong_score
        if is_strong.any():
            memory, seen = table.state[APPEARANCE_MEMORY], rows[is_strong]
            memory[seen] = self.scorers.reading(detections).next_appearance(
                memory[seen], detections[is_strong]
            )


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class AppearanceCue(_RememberingCue):
    """Adds appearance_weight * score * (L - neutral_odds), for the log-odds L from appearance alone.

    Args:
        appearance_weight: Raising it trusts appearance more. With 0, no frames are needed.
        return_odds, return_seconds: For a strong detection and a track that is lost for longer than
            these seconds, the gain is at least L - return_odds, wherever the detection is.
    """

    appearance_weight: float = option(search=(0.2, 3.0))
    neutral_odds: float = option(0.6, -math.inf)
    return_odds: float = option(1.5)
    return_seconds: float = option()

    @property
    def is_active(self) -> bool:
        return self.scorers is not None and self.appearance_weight > 0

    def combine(
        self, gains: np.ndarray, table: TrackTable, detections: Detections, pairs: Pairs
    ) -> np.ndarray:
        odds = self.scorers.reading(detections).log_odds(table, detections, pairs, "appearance")
        scores = detections.scores[pairs[1]]
        gains = gains + self.appearance_weight * scores * (odds - self.neutral_odds)
        may_return = is_long_lost(table, self.return_seconds)[pairs[0]] & (scores >= self.strong_score)
        return np.where(may_return, np.maximum(gains, odds - self.return_odds), gains)


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class ScorerCue(_RememberingCue):
    """Adds the scorer's log-odds, less those of ``threshold``.

    Args:
        head: Whose classifier decides: ``joint``, ``appearance`` or ``motion``.
        threshold: The probability that a pair needs.
    """

    head: str = "joint"
    threshold: float = option(0.3, ABOVE_ZERO, 1 - ABOVE_ZERO, search=(0.05, 0.8))

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("head", self.head, HEADS)

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        odds = self.scorers.reading(detections).log_odds(table, detections, pairs, self.head)
        return odds.astype(float) - math.log(self.threshold / (1 - self.threshold))

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        motion = self.scorers.reading(detections).next_motion(None, np.arange(len(detections)), detections)
        return super().start(detections) | {MOTION_MEMORY: motion}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        super().update(table, rows, detections)
        scorer = self.scorers.reading(detections)
        table.state[MOTION_MEMORY] = scorer.next_motion(table.state[MOTION_MEMORY], rows, detections)
