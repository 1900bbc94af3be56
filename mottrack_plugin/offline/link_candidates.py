"""Which links between pieces are worth scoring."""

from collections.abc import Iterator

import numpy as np

from ..structures.boxes import Pairs, box_centers
from ..structures.tracklets import Tracklets
from ..tracking.gates import ranks_among
from .chains import Chains
from .link_features import Ends
from .runs import counted_out, run_bounds

# A link must be among so many nearest of its end or its start, and this near in the measure of `_distances`.
_SHORTLIST, _REACH = 3, 7.0
# A link's gap may be so many times the longer of the two gaps that its tracks have there.
_SLACK = 1.5
# A link across more seconds than the first needs a gap as long as the second in both its tracks.
_SHORT_SECONDS, _OPEN_SECONDS = 2.0, 0.3
# A crowd is split into cells of about so many objects, and a link reaches only the cells around its own.
_OBJECTS_IN_CELL, _AROUND = 6, np.array([-1, 0, 1])
# Candidates are listed for about so many pairs at once, which bounds the memory.
_PAIRS_AT_ONCE = 200_000


def candidates(
    tracklets: Tracklets, chains: Chains, ends: Ends, starts: Ends, seconds: float, asks: np.ndarray
) -> Pairs:
    """The links that stand, and the nearest between two chains within one shot, one class and ``seconds``.
    Only the pieces that ``asks`` marks look for new ones."""
    shots, labels, count = tracklets.video.shots[tracklets.places], tracklets.labels, len(chains)
    linked, (cells, around) = np.flatnonzero(chains.following >= 0), _cells(tracklets)
    keys = [linked * count + chains.following[linked]]
    for least_gap, limit in ((0, min(_SHORT_SECONDS, seconds)), (_OPEN_SECONDS, seconds)):
        found = []
        for own, other, direction in ((ends, starts, 1), (starts, ends, -1)):
            askers, others = (np.flatnonzero(each.gaps >= least_gap) for each in (own, other))
            askers = askers[asks[askers]]
            spans = np.minimum(_SLACK * own.gaps[askers], max(limit, _SLACK * tracklets.video.interval))
            asked = (cells[own.rows] + 1j * direction * own.times)[askers, None] + around
            offered = (cells[other.rows] + 1j * direction * other.times)[others]
            for asking, answering in _within(asked, spans, offered):
                rows, columns = (askers[asking], others[answering])[::direction]
                last, first = ends.rows[rows], starts.rows[columns]
                is_possible = (shots[last] == shots[first]) & (labels[last] == labels[first])
                is_possible &= chains.tracks[rows] != chains.tracks[columns]
                found.append(_nearest(ends, starts, (rows * count + columns)[is_possible]))
        keys.append(_nearest(ends, starts, distinct(found)))
    return np.divmod(distinct(keys), count)


def _cells(tracklets: Tracklets) -> tuple[np.ndarray, np.ndarray]:
    """Each box's cell, and what to add to that for the cells around it. A few objects share one cell."""
    side = int(np.sqrt(np.bincount(tracklets.places)[tracklets.places].mean() / _OBJECTS_IN_CELL))
    if side <= len(_AROUND):
        return np.zeros(len(tracklets)), np.zeros(1)
    x, y = (
        np.quantile(each, np.arange(1, side) / side).searchsorted(each)
        for each in box_centers(tracklets.boxes).T
    )
    return np.asarray(x + (side + 1) * y), np.add.outer(_AROUND, (side + 1) * _AROUND).ravel()


def _within(asked: np.ndarray, spans: np.ndarray, offered: np.ndarray) -> Iterator[Pairs]:
    """The pairs of a row of ``asked`` and an ``offered`` key in one of its cells and its span of time. A key
    is cell + 1j * time, since NumPy orders complex numbers by their real part first."""
    order = offered.argsort(kind="stable")
    earliest, latest = (
        offered[order].searchsorted(asked + 1j * each, "right") for each in (0, spans[:, None])
    )
    counts = latest - earliest
    splits = np.flatnonzero(np.diff(counts.sum(axis=1).cumsum() // _PAIRS_AT_ONCE)) + 1
    parts: list[np.ndarray] = np.split(np.arange(len(asked)), splits)
    for part in parts:
        owners, serials = counted_out(counts[part].ravel())
        yield part[owners // asked.shape[1]], order[earliest[part].ravel()[owners] + serials]


def distinct(parts: list[np.ndarray]) -> np.ndarray:
    """``np.unique`` hashes, which is several times slower."""
    keys = np.sort(np.concatenate(parts))
    return keys[run_bounds(keys)[0]]


def _nearest(ends: Ends, starts: Ends, keys: np.ndarray) -> np.ndarray:
    pairs = np.divmod(keys, len(ends.rows))
    distances = _distances(ends, starts, pairs)
    near = np.flatnonzero(distances <= _REACH)
    ranks = np.minimum(*(ranks_among(each[near], distances[near]) for each in pairs))
    return keys[near[ranks < _SHORTLIST]]


def _distances(ends: Ends, starts: Ends, pairs: Pairs) -> np.ndarray:
    """offset in sides / (1 + gap) + |change of log width| / 2 + 2 |that of log height| + sqrt(gap)
    + the IoU of each link that would have to give way"""
    rows, columns = pairs
    offsets = np.abs(starts.means[columns, 1] - ends.means[rows, 1])
    sides, gaps = np.sqrt(ends.units[rows, 0] * ends.units[rows, 1]), starts.times[columns] - ends.times[rows]
    moved = np.sqrt(offsets[:, 0] ** 2 + offsets[:, 1] ** 2) / sides / (1 + gaps)
    resized = offsets[:, 2] / 2 + 2 * offsets[:, 3]
    return moved + resized + np.sqrt(gaps) + ends.holds[rows] + starts.holds[columns]
