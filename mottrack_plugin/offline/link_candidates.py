"""Which links between pieces are worth scoring."""

import numpy as np

from ..structures.boxes import Pairs
from ..structures.tracklets import Tracklets
from ..tracking.gates import ranks_among
from .chains import Chains
from .link_features import Ends
from .runs import counted_out

# A link must be among so many nearest of its end or its start, and this near in the measure of `_distances`.
_SHORTLIST, _REACH = 3, 7.0
# A link's gap may be so many times the longer of the two gaps that its tracks have there.
_SLACK = 1.5
# A link across more seconds than the first needs a gap as long as the second in both its tracks.
_SHORT_SECONDS, _OPEN_SECONDS = 2.0, 0.3
# Candidates are listed for about so many pairs at once, which bounds the memory.
_PAIRS_AT_ONCE = 200_000


def candidates(tracklets: Tracklets, chains: Chains, ends: Ends, starts: Ends, seconds: float) -> Pairs:
    """The links that stand, and the nearest between two chains within one shot, one class and ``seconds``."""
    shots, count = tracklets.video.shots[tracklets.places], len(chains)
    linked = np.flatnonzero(chains.following >= 0)
    keys, least = [linked * count + chains.following[linked]], 1.5 * tracklets.video.interval
    for least_gap, limit in ((0, min(_SHORT_SECONDS, seconds)), (_OPEN_SECONDS, seconds)):
        found = []
        for own, other, direction in ((ends, starts, 1), (starts, ends, -1)):
            askers, others = (np.flatnonzero(each.gaps >= least_gap) for each in (own, other))
            others = others[(direction * other.times[others]).argsort(kind="stable")]
            spans = np.minimum(
                _SLACK * np.where(np.isinf(own.gaps), limit, own.gaps)[askers], max(limit, least)
            )
            earliest, latest = (
                (direction * other.times[others]).searchsorted(direction * own.times[askers] + each, "right")
                for each in (0, spans)
            )
            splits = np.flatnonzero(np.diff((latest - earliest).cumsum() // _PAIRS_AT_ONCE)) + 1
            for part in np.split(np.arange(len(askers)), splits):
                owners, serials = counted_out((latest - earliest)[part])
                rows, columns = (askers[part][owners], others[earliest[part][owners] + serials])[::direction]
                last, first = ends.rows[rows], starts.rows[columns]
                is_possible = (shots[last] == shots[first]) & (
                    tracklets.labels[last] == tracklets.labels[first]
                )
                is_possible &= chains.tracks[rows] != chains.tracks[columns]
                found.append(_nearest(ends, starts, (rows * count + columns)[is_possible]))
        keys.append(_nearest(ends, starts, np.unique(np.concatenate(found))))
    return np.divmod(np.unique(np.concatenate(keys)), count)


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
    offsets = np.abs(starts.means[columns, 1, :4] - ends.means[rows, 1, :4])
    sides, gaps = np.sqrt(ends.units[:, 0] * ends.units[:, 1])[rows], starts.times[columns] - ends.times[rows]
    moved = np.hypot(*offsets.T[:2]) / sides / (1 + gaps) + offsets[:, 2:] @ (0.5, 2)
    return moved + np.sqrt(gaps) + ends.holds[rows] + starts.holds[columns]
