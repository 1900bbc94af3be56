"""One-to-one matching of overlapping boxes, frame by frame, with ties decided as the official kit does."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csr_array, eye_array, hstack
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from ..formats.mot_text import Rows
from ..structures.overlaps import Overlaps
from ..tracking.assigners.solvers import best_pairs

# Up to so many cells, a frame's whole table is also the quickest way.
_SMALL_TABLE = 256**2
# Which of two equal matchings the kit takes depends on its whole table. We build one of up to 32 MiB.
_LARGEST_TABLE = 2048**2
# A connected group of more pairs is solved without a table.
_LARGEST_GROUP = 2000
_TIE_DECIMALS = 12


@dataclass(frozen=True)
class FramePairs:
    """One frame's ``span`` of a sequence's pairs, as cells in its table of true boxes by results."""

    span: slice
    rows: np.ndarray
    columns: np.ndarray
    shape: tuple[int, int]

    @property
    def is_small(self) -> bool:
        return self.shape[0] * self.shape[1] <= _SMALL_TABLE

    def table(self, values: np.ndarray) -> np.ndarray:
        table = np.zeros(self.shape)
        table[self.rows, self.columns] = values
        return table

    def match(self, gains: np.ndarray) -> np.ndarray:
        """A mask of the pairs that form the one-to-one matching of most gain."""
        if not self.is_small and not self._needs_table(gains):
            return match_sparsely(self.rows, self.columns, gains)
        rows, columns = linear_sum_assignment(self.table(-gains))
        partner = np.full(self.shape[0], -1)
        partner[rows] = columns
        return partner[self.rows] == self.columns

    def _needs_table(self, gains: np.ndarray) -> bool:
        if self.shape[0] * self.shape[1] > _LARGEST_TABLE:
            return False
        rivals = gains[has_rival(self.rows, self.columns)].round(_TIE_DECIMALS)
        return len(np.unique(rivals)) < len(rivals)


def has_rival(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Which pairs share their row or their column with another."""
    return (np.bincount(rows) > 1)[rows] | (np.bincount(columns) > 1)[columns]


def contested_frames(truth: Rows, results: Rows, pairs: Overlaps) -> Iterator[FramePairs]:
    """The frames in which a box is in several pairs. In all others, every pair is a match."""
    frames = np.unique(truth.frames[pairs.rows[has_rival(pairs.rows, pairs.columns)]])
    rows, columns = (each.frames.searchsorted([frames, frames + 1]) for each in (truth, results))
    bounds = np.vstack([pairs.rows.searchsorted(rows), rows, columns])
    for start, stop, top, bottom, left, right in bounds.T.tolist():
        span = slice(start, stop)
        cells = (pairs.rows[span] - np.int64(top), pairs.columns[span] - np.int64(left))
        yield FramePairs(span, *cells, (bottom - top, right - left))


def match_frames(truth: Rows, results: Rows, pairs: Overlaps, gains: np.ndarray) -> Overlaps:
    """The pairs that form each frame's matching of most gain."""
    is_match = np.ones(len(pairs), dtype=bool)
    for each in contested_frames(truth, results, pairs):
        is_match[each.span] = each.match(gains[each.span])
    return pairs[is_match]


def match_sparsely(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """A mask of the matching of most gain, in memory that follows the number of pairs."""
    is_match = np.zeros(len(rows), dtype=bool)
    if not len(rows):
        return is_match
    height = rows.max() + 1
    nodes = height + columns.max() + 1
    graph = coo_array((np.ones(len(rows), dtype=bool), (rows, columns + height)), shape=(nodes, nodes))
    groups = connected_components(graph, directed=False)[1][rows]
    is_large = np.bincount(groups) > _LARGEST_GROUP
    small = np.flatnonzero(~is_large[groups])
    is_match[small[best_pairs(rows[small], columns[small], gains[small])]] = True
    for group in np.flatnonzero(is_large):
        pairs = np.flatnonzero(groups == group)
        is_match[pairs] = _match_group(rows[pairs], columns[pairs], gains[pairs])
    return is_match


def _match_group(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    # The solver searches once for each row, so the shorter side serves as the rows.
    rows, columns = sorted((np.unique(each, return_inverse=True)[1] for each in (rows, columns)), key=np.max)
    # It matches every row and takes 0 for no pair: each row gets a spare column, and every gain 1 more.
    graph = hstack([csr_array((gains + 1.0, (rows, columns))), eye_array(rows.max() + 1)], format="csr")
    partner = min_weight_full_bipartite_matching(graph, maximize=True)[1]
    return partner[rows] == columns
