"""Joining pieces into tracks, by improving the links that the tracker made."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np
from mmdet.registry import TASK_UTILS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from ..structures.boxes import Pairs
from ..structures.tracklets import Tracklets
from ..tracking.assigners.solvers import best_pairs
from ..tracking.learned.cue import joined_features
from ..tracking.part import option
from .appearance import Appearance
from .chains import Chains
from .interface import NO_INPUTS, Inputs, Network
from .link_candidates import candidates
from .link_features import Boxes, Ends, link_features, link_weights
from .measures import scene_features
from .step import Step

# Short gaps come first: the first rounds allow these shares of the longest.
_FIRST_SHARES = (0.07, 0.2)


class Round(NamedTuple):
    """What the network saw, the pieces' chains before and after, and how much each link matters."""

    inputs: Inputs[np.ndarray]
    before: Chains
    after: Chains
    weights: np.ndarray


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LearnedLinker(Step):
    """Starts from the former tracks. Each round scores every link that could replace one of theirs, with the
    whole track before the cut and after it in view, and solves one assignment for the whole video.

    Args:
        gap_seconds: The longest gap that a new link may cross. The first two rounds allow only a part of it.
        most_rounds: It stops sooner when a round changes nothing.
        link_threshold: The probability that a new link needs. Raising it joins fewer tracks.
        standing_bonus: So much is added to the probability of a link that stands. Raising it changes less.
        settle_seconds: A round changes a track only once in this time, since all the cuts of one crossing
            call for the same swap, and a second would undo the first.
    """

    network: Network
    gap_seconds: float = option(15.0)
    most_rounds: int = option(5)
    link_threshold: float = option(0.35, high=1)
    standing_bonus: float = option(0.1)
    settle_seconds: float = option(2.0)

    def __call__(self, tracklets: Tracklets) -> Tracklets:
        chains = Chains.of(tracklets)
        for each in self.rounds(tracklets):
            chains = each.after
        return replace(tracklets, ids=chains.ids + 1)

    def rounds(self, tracklets: Tracklets) -> Iterator[Round]:
        boxes, chains = Boxes.of(tracklets), Chains.of(tracklets)
        scene = scene_features(tracklets, boxes.occlusion)
        appearance = Appearance(tracklets, boxes.occlusion.clearness)
        odds = None
        for share in islice(chain(_FIRST_SHARES, repeat(1)), self.most_rounds):
            if odds is None:
                ends, starts = (Ends.of(boxes, chains, direction) for direction in (1, -1))
                rows, columns = pairs = candidates(tracklets, chains, ends, starts, self.gap_seconds)
                if not len(rows):
                    return
                inputs = NO_INPUTS._replace(
                    tracks=joined_features(ends.features, scene),
                    detections=joined_features(starts.features, scene),
                    pairs=joined_features(link_features(boxes, chains, ends, starts, pairs)),
                    appearance=appearance.link_features(chains, pairs),
                    rows=rows,
                    columns=columns,
                )
                odds, weights = self.network.decide(inputs).link_odds, link_weights(ends, starts, pairs)
            stands = chains.following[rows] == columns
            is_allowed = stands | (starts.times[columns] - ends.times[rows] <= share * self.gap_seconds)
            gains = (expit(odds) - self.link_threshold + self.standing_bonus * stands) * weights * is_allowed
            before, chains = chains, self._improved(chains, pairs, gains, ends.times)
            yield Round(inputs, before, chains, weights)
            if chains is before and share == 1:
                return
            odds = odds if chains is before else None

    def _improved(self, chains: Chains, pairs: Pairs, gains: np.ndarray, times: np.ndarray) -> Chains:
        """The best assignment differs from the standing one by separate moves, such as a join or a swap."""
        (rows, columns), count = pairs, len(chains)
        stands, is_chosen = chains.following[rows] == columns, np.zeros(len(rows), dtype=bool)
        is_chosen[best_pairs(rows, columns, gains)] = True
        if not len(changed := np.flatnonzero(stands != is_chosen)):
            return chains
        rows, columns, gains, stands = (each[changed] for each in (rows, columns, gains, stands))
        graph = coo_array((np.ones(len(rows)), (rows, columns + count)), shape=(2 * count, 2 * count))
        moves = connected_components(graph, directed=False)[1][rows]
        worth = np.bincount(moves, np.where(stands, -gains, gains))
        breaks: dict[int, list[tuple[int, float]]] = defaultdict(list)
        broken: dict[int, list[float]] = defaultdict(list)
        for move, row in zip(moves[stands].tolist(), rows[stands].tolist(), strict=True):
            breaks[move].append((chains.tracks[row], times[row]))
        is_made = np.ones(len(worth), dtype=bool)
        for move in sorted(breaks, key=lambda each: -worth[each]):
            is_made[move] = all(
                abs(time - other) > self.settle_seconds
                for track, time in breaks[move]
                for other in broken[track]
            )
            for track, time in breaks[move] if is_made[move] else ():
                broken[track].append(time)
        following, is_made = chains.following.copy(), is_made[moves]
        following[rows[is_made & stands]] = -1
        following[rows[is_made & ~stands]] = columns[is_made & ~stands]
        return replace(chains, following=following)
