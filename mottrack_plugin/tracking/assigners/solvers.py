"""One-to-one assignment of tracks to detections."""

import lap
import numpy as np

from ...structures.boxes import highest

# Up to so many rows and columns, one dense solve is quicker than splitting the problem.
_DENSE_SIDE = 128
# A cue may force a match with an infinite gain, on which the solver would never end.
_LARGEST_GAIN = 1e9


def greedy_pairs(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Take the listed pair of most gain while that is above 0, strike its row and column, and repeat."""
    open_pairs = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
    is_taken = np.zeros(len(rows), dtype=bool)
    while len(open_pairs):
        # Every pair that is the best of both its row and its column would be taken in its turn.
        row, column = rows[open_pairs], columns[open_pairs]
        leading = np.intersect1d(
            np.unique(row, return_index=True)[1], np.unique(column, return_index=True)[1]
        )
        is_taken[open_pairs[leading]] = True
        open_pairs = open_pairs[~np.isin(row, row[leading]) & ~np.isin(column, column[leading])]
    return np.flatnonzero(is_taken)


def best_pairs(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Which of the listed pairs, each listed once, form the one-to-one assignment of most gain.

    Only gains above 0 count, so a limit on the cost is part of the problem. Solving first and cutting
    afterwards could give up one good pair for two that are then thrown away.
    """
    open_pairs = np.flatnonzero(gains > 0)
    if not len(open_pairs):
        return open_pairs
    if max(rows.max(), columns.max()) < _DENSE_SIDE:
        return open_pairs[_solve_densely(rows[open_pairs], columns[open_pairs], gains[open_pairs])]
    chosen = []
    while len(open_pairs) > _DENSE_SIDE:
        row, column, gain = rows[open_pairs], columns[open_pairs], gains[open_pairs]
        # A pair that beats its two best rivals together is part of the best assignment.
        is_sure = gain > _best_other(row, gain) + _best_other(column, gain)
        chosen.append(open_pairs[is_sure])
        open_pairs = open_pairs[~np.isin(row, row[is_sure]) & ~np.isin(column, column[is_sure])]
        if len(open_pairs) > 0.9 * len(row):
            break
    for group in _independent_groups(rows[open_pairs], columns[open_pairs]):
        pairs = open_pairs[group]
        row, column = (np.unique(each[pairs], return_inverse=True)[1] for each in (rows, columns))
        chosen.append(pairs[_solve_densely(row, column, gains[pairs])])
    return np.sort(np.concatenate(chosen))


def _solve_densely(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """By Jonker and Volgenant's algorithm. SciPy's would double the time that a tracker takes to start."""
    side = max(rows.max(), columns.max()) + 1
    costs = np.zeros((side, side))
    costs[rows, columns] = -np.minimum(gains, _LARGEST_GAIN)
    partner = lap.lapjv(costs, return_cost=False)[0]
    return partner[rows] == columns


def _best_other(owners: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """For each pair, the highest gain among the other pairs of its owner, or 0."""
    best = highest(owners, gains, owners.max() + 1)
    is_best = gains == best[owners]
    second = highest(owners, np.where(is_best, 0, gains), len(best))
    is_alone = is_best & (np.bincount(owners, is_best)[owners] == 1)
    return np.where(is_alone, second[owners], best[owners])


def _independent_groups(rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
    """The pairs in batches that share no row or column."""
    if len(rows) <= 2 * _DENSE_SIDE:
        return [np.arange(len(rows))] if len(rows) else []
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes = rows.max() + columns.max() + 2
    graph = coo_array((np.ones(len(rows)), (rows, columns + rows.max() + 1)), shape=(nodes, nodes))
    components = connected_components(graph, directed=False)[1][rows]
    order = np.argsort(components, kind="stable")
    batches = components[order].searchsorted(components[order]) // _DENSE_SIDE
    return np.split(order, np.flatnonzero(np.diff(batches)) + 1)
