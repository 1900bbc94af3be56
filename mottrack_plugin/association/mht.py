"""Multiple hypothesis tracking: trees of possible continuations, decided a few frames late.

Shapes: B branches, N detections, W undecided frames.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..errors import require_range
from .global_hypothesis import best_hypothesis
from .kalman import BoxFilter
from .records import Detections
from .table import TrackTable

# Just enough for a new tree to be chosen when nothing else wants its detection.
_ROOT_GAIN = 1e-2


class Judge(Protocol):
    """What the trees need from their tracker."""

    kalman: BoxFilter
    confirm_hits: int

    def gains(self, table: TrackTable, detections: Detections, rivals: np.ndarray) -> np.ndarray: ...
    def first_memory(self, detections: Detections) -> np.ndarray: ...
    def next_memory(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> np.ndarray: ...
    def may_start(self, detections: Detections, unmatched: np.ndarray) -> np.ndarray: ...
    def is_over(self, table: TrackTable) -> np.ndarray: ...


@dataclass(frozen=True)
class MHTSettings:
    """A hit adds its gain, the clipped log-odds above the threshold's, to a branch; a miss adds nothing.

    Args:
        depth: The N of N-scan pruning: a frame is decided so many frames later.
        max_branches: Kept in each tree.
        min_gain: Weaker hits grow no branch. Below 0, a doubtful hit may be redeemed by later ones.
        sure_gain: A hit this good starts no new tree and, if no other tree wants it, has no alternative.
        beam: Branches that trail their tree's chosen one by more are dropped.
    """

    depth: int = 3
    max_branches: int = 6
    min_gain: float = -1.0
    sure_gain: float = 1.0
    beam: float = 6.0

    def __post_init__(self) -> None:
        require_range("depth", self.depth, 1, 100)
        require_range("max_branches", self.max_branches, 1, 10_000)


class HypothesisTrees:
    """The branches of all trees, as rows of a track table whose ``keys`` name the trees.

    Detections are known by their serial numbers in the video, so a tree's key is its root.
    """

    def __init__(self, judge: Judge, settings: MHTSettings) -> None:
        self.judge = judge
        self.settings = settings
        self.branches = TrackTable.empty(judge.kalman)
        self.chosen = np.zeros(0, dtype=bool)
        self.histories = np.zeros((0, 0), dtype=np.int64)
        self.scores = np.zeros(0)
        self._frame_count = 0
        self._frame_starts = [0]  # The first serial number of each undecided frame, and of the next.

    def grow(self, detections: Detections) -> None:
        """Add a frame: branch, choose the best global hypothesis, and keep the branches worth keeping."""
        self._frame_count += 1
        self.branches.advance()
        first_serial = self._frame_starts[-1]
        self._frame_starts.append(first_serial + len(detections))
        parents, columns, gains, roots = self._options(detections)

        keys = np.concatenate([self.branches.keys[parents], first_serial + roots])
        pasts = np.vstack([self.histories[parents], np.full((len(roots), self.histories.shape[1]), -1)])
        taken = np.concatenate([columns, roots])
        histories = np.column_stack([pasts, np.where(taken >= 0, first_serial + taken, -1)])
        scores = np.concatenate([self.scores[parents] + gains, np.full(len(roots), _ROOT_GAIN)])
        tree_keys, trees = np.unique(keys, return_inverse=True)
        # Last frame's choice stays valid with each branch's first option, a miss or an uncontested hit.
        carries_on = np.zeros(len(keys), dtype=bool)
        carries_on[: len(self.chosen)] = self.chosen
        chosen = best_hypothesis(trees, histories, scores, tree_keys >= self._frame_starts[0], carries_on)

        keep = self._worth_keeping(trees, scores, chosen)
        kept_children = keep[: len(parents)]
        self._step_branches(
            detections, parents[kept_children], columns[kept_children], roots[keep[len(parents) :]]
        )
        self.histories, self.scores, self.chosen = histories[keep], scores[keep], chosen[keep]

    def decide_oldest(self) -> tuple[np.ndarray, np.ndarray]:
        """Fix the oldest undecided frame as now chosen: the keys seen in it, and their detections."""
        first_serial, next_serial = self._frame_starts.pop(0), self._frame_starts[0]
        keys, oldest = self.branches.keys, self.histories[:, 0]
        decided = dict(zip(keys[self.chosen].tolist(), oldest[self.chosen].tolist(), strict=True))
        agrees = np.array([decided.get(key, -2) for key in keys.tolist()], dtype=np.int64) == oldest
        was_seen = self.chosen & (oldest >= 0)
        self.histories = self.histories[:, 1:]
        self._keep(agrees | (keys >= next_serial))
        return keys[was_seen], oldest[was_seen] - first_serial

    def retain(self, living_keys: np.ndarray) -> None:
        """Drop the trees of tracks that have ended in the decided frames."""
        keys = self.branches.keys
        self._keep(np.isin(keys, living_keys) | (keys >= self._frame_starts[0]))

    def _options(self, detections: Detections) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each child's parent, detection (-1 for a miss) and gain, and the detections that root new trees.

        Child b is parent b's first option.
        """
        branches, settings = self.branches, self.settings
        gains = np.full((len(branches), len(detections)), -np.inf)
        if gains.size:
            gains = self.judge.gains(branches, detections, self.chosen)
            branches.misses -= 1
            gains[self.judge.is_over(branches)] = -np.inf
            branches.misses += 1
        is_explained = (gains[self.chosen] >= settings.sure_gain).any(axis=0)
        roots = self.judge.may_start(detections, np.flatnonzero(~is_explained))
        is_root = np.isin(np.arange(len(detections)), roots)

        parents, columns = np.nonzero(gains > settings.min_gain)
        claims = np.unique(branches.keys[parents] * len(detections) + columns) % max(len(detections), 1)
        claimants = np.bincount(claims, minlength=len(detections)) + is_root
        is_only_hit = np.bincount(parents, minlength=len(branches))[parents] == 1
        is_sure = is_only_hit & (claimants[columns] == 1) & (gains[parents, columns] >= settings.sure_gain)

        first_columns, first_gains = np.full(len(branches), -1), np.zeros(len(branches))
        first_columns[parents[is_sure]] = columns[is_sure]
        first_gains[parents[is_sure]] = gains[parents[is_sure], columns[is_sure]]
        parents, columns = parents[~is_sure], columns[~is_sure]
        return (
            np.concatenate([np.arange(len(branches)), parents]),
            np.concatenate([first_columns, columns]),
            np.concatenate([first_gains, gains[parents, columns]]),
            roots,
        )

    def _worth_keeping(self, trees: np.ndarray, scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        order = np.lexsort((-scores, ~chosen, trees))
        leaders = trees[order].searchsorted(trees[order])
        is_near = scores[order] >= scores[order][leaders] - self.settings.beam
        keep = np.zeros(len(trees), dtype=bool)
        keep[order] = is_near & (np.arange(len(order)) - leaders < self.settings.max_branches)
        return keep

    def _step_branches(
        self, detections: Detections, parents: np.ndarray, columns: np.ndarray, roots: np.ndarray
    ) -> None:
        children, rows = self.branches[parents], np.flatnonzero(columns >= 0)
        if len(children):
            children.memory = self.judge.next_memory(children, rows, detections[columns[rows]])
            children.hit(rows, detections[columns[rows]])
        if len(roots):
            first, keys = detections[roots], self._frame_starts[-2] + roots
            children = children.joined(
                TrackTable.born_from(self.judge.kalman, first, keys, self.judge.first_memory(first))
            )
        # Real ids come with the decision; here they only mark a branch as confirmed.
        children.ids[(children.hits >= self.judge.confirm_hits) | (self._frame_count == 1)] = 1
        self.branches = children

    def _keep(self, keep: np.ndarray) -> None:
        self.branches, self.chosen = self.branches[keep], self.chosen[keep]
        self.histories, self.scores = self.histories[keep], self.scores[keep]
