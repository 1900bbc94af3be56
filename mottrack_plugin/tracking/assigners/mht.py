"""Multiple hypothesis tracking: trees of possible continuations, decided a few frames late.

Shapes: B branches, N detections, W undecided frames.
"""

import math
from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs
from ..clock import TimeStep
from ..life_cycle import LifeCycle
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Assigner


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class MHTAssigner(Assigner):
    """A hit adds its gain to a branch, and a miss adds nothing.

    The branches of all trees are the rows of a track table, whose ``keys`` name the trees and whose
    ``is_rival`` marks the best global hypothesis. Detections are known by their serial numbers in the
    video, so a tree's key is its root.

    Args:
        depth: The N of N-scan pruning: a frame is decided so many frames later.
        max_branches: Kept in each tree.
        min_gain: Weaker hits grow no branch. Below 0, a doubtful hit may be redeemed by later ones.
        sure_gain: A hit this good starts no new tree and, if no other tree wants it, has no alternative.
        beam: Branches that trail their tree's chosen one by more are dropped.
        root_gain: A new tree's gain: just enough to be chosen when nothing else wants its detection.
        max_solver_nodes: Branch and bound stops here, so that one frame's work stays bounded.
    """

    depth: int = option(3, 1, 100)
    max_branches: int = option(6, 1, 10_000)
    min_gain: float = -1.0
    sure_gain: float = 1.0
    beam: float = 6.0
    root_gain: float = option(1e-2, ABOVE_ZERO)
    max_solver_nodes: int = option(200, 1, math.inf)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.branches = TrackTable.empty()
        self.histories = np.zeros((0, 0), dtype=np.int64)  # (B, W): serial numbers, or -1 for a miss.
        self.totals = np.zeros(0)
        self._frame_starts = [0]  # The first serial number of each undecided frame, and of the next.

    @property
    def delay(self) -> int:
        return self.depth

    @property
    def rows_for_a_track(self) -> int:
        return self.max_branches

    def look_ahead(
        self, life_cycle: LifeCycle, step: TimeStep, detections: Detections, is_detected: bool
    ) -> None:
        """Add a frame: branch, choose the best global hypothesis, and keep the branches worth keeping."""
        from .global_hypothesis import best_hypothesis  # Other trackers should not wait for SciPy.

        if not is_detected:
            life_cycle.foresee(self.branches, step, detections.warp)
            return
        life_cycle.advance(self.branches, step, detections.warp)
        first_serial = self._frame_starts[-1]
        self._frame_starts.append(first_serial + len(detections))
        parents, columns, gains, roots = self._options(life_cycle, detections)

        keys = np.concatenate([self.branches.keys[parents], first_serial + roots])
        pasts = np.vstack([self.histories[parents], np.full((len(roots), self.histories.shape[1]), -1)])
        taken = np.concatenate([columns, roots])
        histories = np.column_stack([pasts, np.where(taken >= 0, first_serial + taken, -1)])
        totals = np.concatenate([self.totals[parents] + gains, np.full(len(roots), self.root_gain)])
        tree_keys, trees = np.unique(keys, return_inverse=True)
        # Last frame's choice stays valid with each branch's first option, a miss or an uncontested hit.
        fallback = np.zeros(len(keys), dtype=bool)
        fallback[: len(self.branches)] = self.branches.is_rival
        is_optional = tree_keys >= self._frame_starts[0]
        chosen = best_hypothesis(trees, histories, totals, is_optional, fallback, self.max_solver_nodes)

        keep = self._worth_keeping(trees, totals, chosen)
        is_child, is_root = np.split(keep, [len(parents)])
        self._grow(life_cycle, detections, parents[is_child], columns[is_child], roots[is_root])
        self.histories, self.totals, self.branches.is_rival = histories[keep], totals[keep], chosen[keep]

    def assign(
        self, life_cycle: LifeCycle, table: TrackTable, detections: Detections
    ) -> tuple[Pairs, np.ndarray]:
        """Fix the oldest undecided frame as it is now chosen."""
        first_serial, next_serial = self._frame_starts.pop(0), self._frame_starts[0]
        keys, chosen, oldest = self.branches.keys, self.branches.is_rival, self.histories[:, 0]
        decided = dict(zip(keys[chosen].tolist(), oldest[chosen].tolist(), strict=True))
        agrees = [
            decided.get(key) == serial for key, serial in zip(keys.tolist(), oldest.tolist(), strict=True)
        ]
        self.histories = self.histories[:, 1:]
        self._keep(np.array(agrees, dtype=bool) | (keys >= next_serial))
        was_seen = chosen & (oldest >= 0)
        keys, columns = keys[was_seen], oldest[was_seen] - first_serial
        is_known = np.isin(keys, table.keys)
        return (table.keys.searchsorted(keys[is_known]), columns[is_known]), np.sort(columns[~is_known])

    def retain(self, table: TrackTable) -> None:
        keys = self.branches.keys
        self._keep(np.isin(keys, table.keys) | (keys >= self._frame_starts[0]))

    def best_guess(self, table: TrackTable) -> TrackTable:
        best = self.branches[self.branches.is_rival]
        id_of = dict(zip(table.keys.tolist(), table.ids.tolist(), strict=True))
        best.ids = np.array([id_of.get(key, 0) for key in best.keys.tolist()], dtype=np.int64)
        return best

    def _options(self, life_cycle: LifeCycle, detections: Detections) -> tuple[np.ndarray, ...]:
        """Each child's parent, detection (-1 for a miss) and gain, and the detections that root new trees.

        Child b is parent b's first option.
        """
        branches, count = self.branches, len(detections)
        (parents, columns), gains = life_cycle.score(branches, detections, keeps_ended=True)
        explained = columns[branches.is_rival[parents] & (gains >= self.sure_gain)]
        roots = life_cycle.may_start(detections, np.setdiff1d(np.arange(count), explained))

        parents, columns, gains = (each[gains > self.min_gain] for each in (parents, columns, gains))
        claims = np.unique(branches.keys[parents] * count + columns) % max(count, 1)
        claimants = np.bincount(np.concatenate([claims, roots]), minlength=count)
        is_only_hit = np.bincount(parents, minlength=len(branches))[parents] == 1
        is_sure = is_only_hit & (claimants[columns] == 1) & (gains >= self.sure_gain)

        first_columns, first_gains = np.full(len(branches), -1), np.zeros(len(branches))
        first_columns[parents[is_sure]], first_gains[parents[is_sure]] = columns[is_sure], gains[is_sure]
        return (
            np.concatenate([np.arange(len(branches)), parents[~is_sure]]),
            np.concatenate([first_columns, columns[~is_sure]]),
            np.concatenate([first_gains, gains[~is_sure]]),
            roots,
        )

    def _worth_keeping(self, trees: np.ndarray, totals: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        order = np.lexsort((-totals, ~chosen, trees))
        leaders = trees[order].searchsorted(trees[order])
        is_near = totals[order] >= totals[order][leaders] - self.beam
        keep = np.zeros(len(trees), dtype=bool)
        keep[order] = is_near & (np.arange(len(order)) - leaders < self.max_branches)
        return keep

    def _grow(
        self,
        life_cycle: LifeCycle,
        detections: Detections,
        parents: np.ndarray,
        columns: np.ndarray,
        roots: np.ndarray,
    ) -> None:
        children, rows = self.branches[parents], np.flatnonzero(columns >= 0)
        life_cycle.carry_on(children, rows, detections[columns[rows]])
        self.branches = life_cycle.start(children, detections[roots], self._frame_starts[-2] + roots)
        # Real ids come with the decision; here they only mark a branch as confirmed.
        self.branches.ids[life_cycle.newly_confirmed(self.branches)] = 1

    def _keep(self, keep: np.ndarray) -> None:
        self.branches, self.histories, self.totals = (
            self.branches[keep],
            self.histories[keep],
            self.totals[keep],
        )
