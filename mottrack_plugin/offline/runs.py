"""Runs of equal values in an array, such as the boxes of one track in rows that are ordered by track."""

import numpy as np


def run_bounds(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last row of each run."""
    firsts = np.flatnonzero(np.diff(values, prepend=values[:1] - 1))
    return firsts, np.append(firsts[1:], len(values))[: len(firsts)] - 1


def run_numbers(is_last: np.ndarray) -> np.ndarray:
    """For N - 1 marks between N rows: each row's run, from 0."""
    return np.append(0, is_last.cumsum())


def counted_out(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (2, 0, 1), the owners (0, 0, 2) and their serial numbers (0, 1, 0)."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
