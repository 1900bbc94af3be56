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
from ..tracking.part import option
from .chains import Chains
from .interface import Inputs, Network
from .link_scores import LinkScorer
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
        for each in self.rounds(tracklets, in_full=False):
            chains = each.after
        return replace(tracklets, ids=chains.ids + 1)

    def rounds(self, tracklets: Tracklets, in_full: bool = True) -> Iterator[Round]:
        """Training needs each round's inputs ``in_full``, and not only those near the last changes."""
        scorer, chains = LinkScorer(tracklets, self.network, self.gap_seconds), Chains.of(tracklets)
        scores, times = scorer(chains), tracklets.times[chains.lasts]
        for share in islice(chain(_FIRST_SHARES, repeat(1)), self.most_rounds):
            if scores.chains is not chains:
                scores = scorer(chains, None if in_full else scores)
            if not len(scores.odds):
                return
            stands = chains.following[scores.pairs[0]] == scores.pairs[1]
            gains = (expit(scores.odds) - self.link_threshold + self.standing_bonus * stands) * scores.weights
            gains *= stands | (scores.gaps <= share * self.gap_seconds)
            chains = self._improved(chains, scores.pairs, gains, times)
            yield Round(scores.inputs, scores.chains, chains, scores.weights)
            if chains is scores.chains and share == 1:
                return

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
