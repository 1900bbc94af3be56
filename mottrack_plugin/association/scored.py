"""Association by a scorer that gives each pair the probability of being one object."""

from abc import abstractmethod
from collections import deque
from typing import Any, ClassVar

import numpy as np
from scipy.special import logit

from ..errors import require_choice, require_range
from .assignment import Pairs, greedy, hungarian
from .boxes import pairwise_iou
from .geometry import within_reach
from .life_cycle import LifeCycle
from .mht import HypothesisTrees, MHTSettings
from .records import Detections, Tracks, View
from .table import TrackTable

_SOLVERS = {"greedy": greedy, "hungarian": hungarian}
_ASSIGNMENTS = (*_SOLVERS, "mht")
# One overconfident frame must not outweigh all others, yet the order of pairs has to survive.
_GAIN_CEILING = 6.0
_NEUTRAL_IOU = 0.3


class ScoredAssociation(LifeCycle):
    """Gates the pairs, scores those that pass, and assigns them. The defaults are the paper's.

    Args:
        assignment: ``greedy``, ``hungarian``, or ``mht``, which delays the output by its depth.
        threshold: A pair needs a higher probability.
        gate_shift: How far a box's corner may be from the track's last, in widths and heights.
        gate_ratio: How much its width and height may have changed. ``None`` switches gating off.
        strong_score: Weaker detections can only carry on confirmed tracks seen in the last frame.
        weak_weight: Scales the gain of weak detections and tentative tracks, so that others go first.
        overlap_weight: Adds so much to the log-odds for each unit of IoU with the predicted box above
            0.3. The scorer learns from true boxes, and trusts the looks of real ones too much.
        mht: Options of ``MHTSettings``.
    """

    TUNABLE: ClassVar = LifeCycle.TUNABLE | {
        "strong_score": (0.2, 0.9),
        "threshold": (0.05, 0.8),
        "overlap_weight": (0.0, 10.0),
    }

    def __init__(
        self,
        assignment: str = "greedy",
        threshold: float = 0.5,
        gate_shift: tuple[float, float] = (3.5, 2.0),
        gate_ratio: float | None = 1.8,
        strong_score: float = 0.0,
        weak_weight: float = 1.0,
        overlap_weight: float = 0.0,
        mht: dict[str, Any] | None = None,
        **life_cycle: Any,
    ) -> None:
        self.assignment = require_choice("assignment", assignment, _ASSIGNMENTS)
        self.threshold = require_range("threshold", threshold, 1e-6, 1 - 1e-6)
        self.gate_shift = gate_shift
        self.gate_ratio = gate_ratio
        self.strong_score = require_range("strong_score", strong_score, 0, 1)
        self.weak_weight = require_range("weak_weight", weak_weight, 1e-6, 1)
        self.overlap_weight = require_range("overlap_weight", overlap_weight, 0)
        self.mht = MHTSettings(**(mht or {}))
        super().__init__(**life_cycle)

    @abstractmethod
    def log_odds(
        self, table: TrackTable, detections: Detections, pairs: Pairs, rivals: np.ndarray
    ) -> np.ndarray:
        """For each pair. A track is judged against the rows marked in ``rivals`` that have another key."""

    @property
    def delay(self) -> int:
        return super().delay + (0 if self._trees is None else self.mht.depth)

    @property
    def latest(self) -> Tracks:
        if self._trees is None or not self._undecided:
            return super().latest
        best = self._trees.branches[self._trees.chosen]
        id_of = dict(zip(self.table.keys.tolist(), self.table.ids.tolist(), strict=True))
        best.ids = np.array([id_of.get(key, 0) for key in best.keys.tolist()], dtype=np.int64)
        return self.report(best, super().latest.frame + len(self._undecided))

    def reset(self, frame_rate: float = 30.0, score_range: tuple[float, float] | None = None) -> None:
        super().reset(frame_rate, score_range)
        self._trees = HypothesisTrees(self, self.mht) if self.assignment == "mht" else None
        self._undecided: deque[tuple[Detections, View]] = deque()

    def flush(self) -> list[Tracks]:
        decided = [self._decide_oldest() for _ in range(len(self._undecided))]
        return [tracks for tracks in decided if tracks.frame > 0] + super().flush()

    def associate(self, detections: Detections) -> Pairs:
        gains = self.gains(self.table, detections, np.ones(len(self.table), dtype=bool))
        return _SOLVERS[self.assignment](-gains, 0)

    def gains(self, table: TrackTable, detections: Detections, rivals: np.ndarray) -> np.ndarray:
        """(M, N): by how much each pair's log-odds beat the threshold's; minus infinity if it is barred."""
        is_confirmed, is_strong = table.ids > 0, detections.scores >= self.strong_score
        allowed = table.labels[:, None] == detections.labels
        allowed &= is_strong | (is_confirmed & (table.misses == 1))[:, None]
        if self.gate_ratio is not None:
            allowed &= within_reach(table.boxes, detections.boxes, self.gate_shift, self.gate_ratio)
        rows, columns = np.nonzero(allowed)
        margins = self.log_odds(table, detections, (rows, columns), rivals).astype(float) - logit(
            self.threshold
        )
        overlap = pairwise_iou(table.filtered_boxes(), detections.boxes)[rows, columns]
        margins += self.overlap_weight * (overlap - _NEUTRAL_IOU)
        weights = np.where((is_confirmed[rows] & is_strong[columns]) | (margins < 0), 1, self.weak_weight)
        gains = np.full(allowed.shape, -np.inf)
        gains[rows, columns] = weights * _GAIN_CEILING * margins / np.hypot(margins, _GAIN_CEILING)
        return gains

    def _take(self, detections: Detections) -> Tracks:
        if self._trees is None:
            return super()._take(detections)
        self._trees.grow(detections)
        self._undecided.append((detections, self.view))
        if len(self._undecided) > self.mht.depth:
            return self._decide_oldest()
        return Tracks(len(self._undecided) - self.delay)

    def _decide_oldest(self) -> Tracks:
        """Pass the trees' oldest frame through the same life cycle as any other assignment's."""
        assert self._trees is not None
        detections, self.view = self._undecided.popleft()
        keys, columns = self._trees.decide_oldest()
        is_known = np.isin(keys, self.table.keys)
        self.table.advance()
        pairs = (self.table.keys.searchsorted(keys[is_known]), columns[is_known])
        tracks = self._apply(detections, pairs, newcomers=np.sort(columns[~is_known]))
        self._trees.retain(self.table.keys)
        return tracks
