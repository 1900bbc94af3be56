"""The best set of branches that share no detection."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def best_hypothesis(
    trees: np.ndarray,
    histories: np.ndarray,
    scores: np.ndarray,
    is_optional: np.ndarray,
    fallback: np.ndarray,
    max_nodes: int,
) -> np.ndarray:
    """Which of B branches to choose, (B,), for the highest total of ``scores``.

    Args:
        trees: Each branch's tree, numbered from 0. A tree has exactly one branch chosen.
        histories: (B, frames): the detections that each branch uses, -1 for a miss.
        is_optional: For each tree, whether it may also have no branch chosen.
        fallback: A valid choice, used where the solver finds none within ``max_nodes``.
    """
    order = np.lexsort((-scores, trees))
    favourites = order[np.flatnonzero(np.diff(trees[order], prepend=-1))]
    chosen = np.zeros(len(trees), dtype=bool)
    chosen[favourites] = ~is_optional | (scores[favourites] > 0)

    branches, frames = np.nonzero(histories >= 0)
    _, used = np.unique(histories[branches, frames], return_inverse=True)
    is_contested = np.bincount(used, weights=chosen[branches]) > 1
    if not is_contested.any():
        return chosen

    # Only the groups of trees in which favourites clash need the solver.
    tree_count, node_count = len(is_optional), len(is_optional) + len(is_contested)
    links = coo_array(
        (np.ones(len(used)), (trees[branches], tree_count + used)), shape=(node_count, node_count)
    )
    _, group = connected_components(links, directed=False)
    is_open = np.isin(group, group[tree_count:][is_contested])
    open_branches = np.flatnonzero(is_open[trees])

    # One constraint for each tree and one for each detection.
    nodes = np.concatenate([trees, tree_count + used])
    members = np.concatenate([np.arange(len(trees)), branches])
    matrix = coo_array((np.ones(len(nodes)), (nodes, members)), shape=(node_count, len(trees))).tocsr()
    at_least = np.concatenate([~is_optional, np.zeros(len(is_contested))])
    solution = milp(
        -scores[open_branches],
        constraints=LinearConstraint(matrix[is_open][:, open_branches], at_least[is_open], 1),
        integrality=np.ones(len(open_branches)),
        bounds=Bounds(0, 1),
        options={"node_limit": max_nodes, "presolve": False},
    )
    chosen[open_branches] = fallback[open_branches] if solution.x is None else solution.x > 0.5
    return chosen
