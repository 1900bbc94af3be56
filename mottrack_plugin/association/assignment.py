"""One-to-one assignment of tracks to detections."""

import numpy as np
from scipy.optimize import linear_sum_assignment

Pairs = tuple[np.ndarray, np.ndarray]


def hungarian(cost: np.ndarray, limit: float) -> Pairs:
    """The rows and columns that minimise the sum of ``cost - limit``. Barred pairs cost infinity.

    The limit is part of the problem. Solving first and cutting afterwards could give up one good
    pair for two that are then thrown away.
    """
    gain = np.maximum(limit - cost, 0)
    rows, columns = linear_sum_assignment(gain, maximize=True)
    worthwhile = gain[rows, columns] > 0
    return rows[worthwhile], columns[worthwhile]
