"""One-to-one assignment of tracks to detections."""

import numpy as np
from scipy.optimize import linear_sum_assignment

Pairs = tuple[np.ndarray, np.ndarray]
NO_PAIRS: Pairs = (np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))


def hungarian(cost: np.ndarray, limit: float) -> Pairs:
    """The rows and columns that minimise the sum of ``cost - limit``. Barred pairs cost infinity.

    The limit is part of the problem. Solving first and cutting afterwards could give up one good
    pair for two that are then thrown away.
    """
    gain = np.maximum(limit - cost, 0)
    rows, columns = linear_sum_assignment(gain, maximize=True)
    worthwhile = gain[rows, columns] > 0
    return rows[worthwhile], columns[worthwhile]


def greedy(cost: np.ndarray, limit: float) -> Pairs:
    """Take the cheapest pair while it costs less than ``limit``, strike its row and column, and repeat."""
    rows, columns = np.nonzero(cost < limit)
    order = np.argsort(cost[rows, columns], kind="stable")
    partner: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in partner and column not in taken:
            partner[row] = column
            taken.add(column)
    return np.array(list(partner), dtype=np.int64), np.array(list(partner.values()), dtype=np.int64)
