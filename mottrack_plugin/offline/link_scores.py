"""Asking the network about the candidate links, and after a change only about those that it touches."""

from typing import NamedTuple

import numpy as np

from ..structures.boxes import Pairs
from ..structures.tracklets import Tracklets
from ..tracking.learned.cue import joined_features
from .appearance import Appearance
from .chains import Chains
from .interface import NO_INPUTS, Inputs, Network
from .link_candidates import candidates, distinct
from .link_features import CONTEXT_SECONDS, Boxes, Ends, link_features, link_weights
from .measures import scene_features

# If a change touches more than this share of the pieces, all links are scored anew.
_MOST_STALE_SHARE = 0.1


class Scores(NamedTuple):
    """For the links among these ``chains``. ``inputs`` are what the network last saw."""

    chains: Chains
    pairs: Pairs
    odds: np.ndarray
    weights: np.ndarray
    gaps: np.ndarray
    inputs: Inputs[np.ndarray]


class LinkScorer:
    def __init__(self, tracklets: Tracklets, network: Network, gap_seconds: float) -> None:
        self._tracklets, self._network, self._gap_seconds = tracklets, network, gap_seconds
        self._boxes = Boxes.of(tracklets)
        self._scene = scene_features(tracklets, self._boxes.occlusion)
        self._appearance = Appearance(tracklets, self._boxes.occlusion.clearness)

    def __call__(self, chains: Chains, earlier: Scores | None = None) -> Scores:
        ends, starts = (Ends.of(self._boxes, chains, direction) for direction in (1, -1))
        is_stale = (
            np.ones(len(chains), dtype=bool)
            if earlier is None
            else _near_changes(earlier.chains, chains, ends)
        )
        if earlier is None or is_stale.mean() > _MOST_STALE_SHARE:
            pairs = candidates(self._tracklets, chains, ends, starts, self._gap_seconds, is_stale | True)
            inputs = self._inputs(chains, ends, starts, pairs, (np.arange(len(chains)),) * 2)
            odds = self._network.decide(inputs).link_odds if len(pairs[0]) else np.zeros(0)
        else:
            pairs, odds = self._carried_over(earlier, chains, ends, starts, is_stale)
            rows, columns = pairs
            is_open = np.isnan(odds)
            # Each is scored in view of its rivals.
            seen = np.flatnonzero(np.isin(rows, rows[is_open]) | np.isin(columns, columns[is_open]))
            shown = rows[seen], columns[seen]
            inputs = self._inputs(chains, ends, starts, shown, (np.unique(shown[0]), np.unique(shown[1])))
            if len(seen):
                odds[is_open] = self._network.decide(inputs).link_odds[is_open[seen]]
        gaps = starts.times[pairs[1]] - ends.times[pairs[0]]
        return Scores(chains, pairs, odds, link_weights(ends, starts, pairs), gaps, inputs)

    def _carried_over(
        self, earlier: Scores, chains: Chains, ends: Ends, starts: Ends, is_stale: np.ndarray
    ) -> tuple[Pairs, np.ndarray]:
        """The earlier links and the new ones. The odds are NaN where they must be asked for."""
        new = candidates(self._tracklets, chains, ends, starts, self._gap_seconds, is_stale)
        old_keys, new_keys = (rows * len(chains) + columns for rows, columns in (earlier.pairs, new))
        is_apart = chains.tracks[earlier.pairs[0]] != chains.tracks[earlier.pairs[1]]
        rows, columns = np.divmod(keys := distinct([old_keys[is_apart], new_keys]), len(chains))
        places = old_keys.searchsorted(keys).clip(max=len(old_keys) - 1)
        is_known = (old_keys[places] == keys) & ~is_stale[rows] & ~is_stale[columns]
        return (rows, columns), np.where(is_known, earlier.odds[places], np.nan)

    def _inputs(
        self, chains: Chains, ends: Ends, starts: Ends, pairs: Pairs, pieces: Pairs
    ) -> Inputs[np.ndarray]:
        """``pieces`` are the rising numbers of those whose ends, and whose starts, are shown."""
        if not len(pairs[0]):
            return NO_INPUTS
        return NO_INPUTS._replace(
            tracks=joined_features([each[pieces[0]] for each in ends.features], self._scene),
            detections=joined_features([each[pieces[1]] for each in starts.features], self._scene),
            pairs=joined_features(link_features(self._boxes, chains, ends, starts, pairs)),
            appearance=self._appearance.link_features(chains, pairs),
            rows=pieces[0].searchsorted(pairs[0]),
            columns=pieces[1].searchsorted(pairs[1]),
        )


def _near_changes(before: Chains, after: Chains, ends: Ends) -> np.ndarray:
    """The pieces whose view along their track takes in a link that has changed."""
    is_changed = (before.following != after.following) | (before.preceding != after.preceding)
    keys = after.tracks + 1j * ends.times
    changes, reach = np.sort(keys[is_changed]), 1j * CONTEXT_SECONDS
    return changes.searchsorted(keys + reach, "right") > changes.searchsorted(keys - reach)
