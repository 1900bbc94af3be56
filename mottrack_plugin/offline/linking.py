"""Joining pieces into tracks: the surest links and the shortest gaps first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from mmdet.registry import TASK_UTILS

from ..structures.boxes import Pairs
from ..structures.tracklets import Tracklets
from ..tracking.assigners.solvers import best_pairs
from ..tracking.gates import ranks_among
from ..tracking.learned.cue import joined_features
from ..tracking.part import option
from .interface import NO_INPUTS, Inputs, Network
from .link_appearance import LinkAppearance
from .link_features import Ends, link_features
from .measures import Occlusion, scene_features
from .mender import Step
from .runs import counted_out

# A link gains no more than this over its round's threshold, so that two short ones beat one that skips.
_LARGEST_GAIN = 4.0
# Candidates are listed for about so many pairs at once, which bounds the memory.
_PAIRS_AT_ONCE = 200_000
# The network also sees the rival links across gaps of so many times a round's limit.
_FORESIGHT = 2.0


class Round(NamedTuple):
    """``before`` and ``after`` give each row's piece, from 0, and ``chosen`` the links that were made."""

    inputs: Inputs[np.ndarray]
    before: np.ndarray
    after: np.ndarray
    chosen: np.ndarray


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LearnedLinker(Step):
    """Each round scores the links between the pieces as they are by then, and solves one assignment for the
    whole video. So a doubtful link is judged last, when most is known of both its sides.

    Args:
        gap_seconds, link_odds: For each round, the longest gap, and the log-odds that a link needs.
        shortlist_length: A link must be among so many nearest of its end or its start.
        reach: How far a link may go, in the measure of ``_distances``.
    """

    network: Network
    gap_seconds: tuple[float, ...] = option((0.1, 0.25, 0.5, 1.0, 2.0, 5.0))
    link_odds: tuple[float, ...] = option((3.5, 2.8, 2.0, 1.2, 0.5, 0.0), -np.inf)
    shortlist_length: int = option(4, low=1)
    reach: float = option(6.0)

    def __call__(self, tracklets: Tracklets) -> Tracklets:
        pieces = tracklets.ids - 1
        for each in self.rounds(tracklets):
            pieces = each.after
        return replace(tracklets, ids=pieces + 1)

    def rounds(self, tracklets: Tracklets) -> Iterator[Round]:
        occlusion = Occlusion.of(tracklets)
        scene, times = scene_features(tracklets, occlusion), tracklets.times
        appearance = LinkAppearance(tracklets, occlusion.clearness)
        pieces = np.unique(tracklets.ids, return_inverse=True)[1]
        for number, (seconds, threshold) in enumerate(zip(self.gap_seconds, self.link_odds, strict=True)):
            seconds = max(seconds, (number + 1.5) * tracklets.video.interval)
            now, order = replace(tracklets, ids=pieces), np.lexsort((tracklets.frames, pieces))
            ends, starts = (Ends.of(now, occlusion, order, direction) for direction in (1, -1))
            horizon = min(_FORESIGHT * seconds, max(*self.gap_seconds, seconds))
            rows, columns = pairs = self._candidates(now, ends, starts, horizon)
            if not len(rows):
                continue
            inputs = NO_INPUTS._replace(
                tracks=joined_features(ends.features, scene),
                detections=joined_features(starts.features, scene),
                pairs=joined_features(link_features(now, ends, starts, pairs)),
                appearance=appearance.features(pieces, pairs),
                rows=rows,
                columns=columns,
            )
            gains = np.minimum(self.network.decide(inputs).link_odds - threshold, _LARGEST_GAIN)
            gaps = times[starts.rows[columns]] - times[ends.rows[rows]]
            chosen = best_pairs(rows, columns, gains * (gaps <= seconds) / (1 + gaps))
            before, pieces = pieces, _chains(len(ends.rows), rows[chosen], columns[chosen])[pieces]
            yield Round(inputs, before, pieces, chosen)

    def _candidates(self, tracklets: Tracklets, ends: Ends, starts: Ends, seconds: float) -> Pairs:
        """The nearest links within a shot, and those that the former tracks took."""
        times, shots = tracklets.times, tracklets.video.shots[tracklets.places]
        order = times[starts.rows].argsort(kind="stable")
        earliest, latest = (
            times[starts.rows[order]].searchsorted(times[ends.rows] + each, side="right")
            for each in (0, seconds)
        )
        counts, found = latest - earliest, []
        splits = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
        for part in np.split(np.arange(len(counts)), splits):
            owners, serials = counted_out(counts[part])
            rows, columns = part[owners], order[earliest[part][owners] + serials]
            last, first = ends.rows[rows], starts.rows[columns]
            distances = _distances(ends, starts, (rows, columns), times[first] - times[last])
            distances[(first == last + 1) & (tracklets.former_ids[first] == tracklets.former_ids[last])] = 0
            kept = np.flatnonzero((distances <= self.reach) & (shots[first] == shots[last]))
            kept = kept[self._is_shortlisted(rows[kept], columns[kept], distances[kept])]
            found.append((rows[kept], columns[kept], distances[kept]))
        rows, columns, distances = map(np.concatenate, zip(*found, strict=True))
        kept = self._is_shortlisted(rows, columns, distances)
        return rows[kept], columns[kept]

    def _is_shortlisted(self, rows: np.ndarray, columns: np.ndarray, distances: np.ndarray) -> np.ndarray:
        return np.minimum(*(ranks_among(each, distances) for each in (rows, columns))) < self.shortlist_length


def _distances(ends: Ends, starts: Ends, pairs: Pairs, gaps: np.ndarray) -> np.ndarray:
    """offset in sides / (1 + gap) + |change of log width| / 2 + 2 |that of log height| + sqrt(gap)"""
    offsets = np.abs(starts.means[pairs[1], 1] - ends.means[pairs[0], 1])
    sides = np.sqrt(ends.units[:, 0] * ends.units[:, 1])[pairs[0]]
    return np.hypot(*offsets.T[:2]) / sides / (1 + gaps) + offsets[:, 2:] @ (0.5, 2) + np.sqrt(gaps)


def _chains(count: int, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """For each of ``count`` pieces, the number from 0 of the chain that these links put it in."""
    heads = np.arange(count)
    heads[later] = earlier
    while (heads != (further := heads[heads])).any():
        heads = further
    return np.unique(heads, return_inverse=True)[1]
