"""Appearance as evidence for a cut or a link, on a scale that the video itself sets."""

from collections.abc import Sequence

import numpy as np

from ..structures.boxes import Pairs
from ..structures.tracklets import Tracklets
from .chains import Chains
from .interface import APPEARANCE_FEATURES
from .runs import run_bounds, run_numbers

# Each side of a link is summed up over so many seconds of its track.
_WINDOWS = np.array([1.0, 6.0])
_STRETCH_SECONDS = 8.0
# A window whose clear boxes add up to so much is half believed, and so is a scale from so many tracks.
_HALF_BELIEVED_BOXES, _HALF_BELIEVED_TRACKS = 3, 3
# A good encoder's matches lie so many deviations from its strangers, and none is believed to be much better.
_GOOD_SEPARATION, _BEST_SEPARATION = 2, 3
# One object scores the first and strangers its negative. Nothing counts more than the second.
_USUAL_LIKENESS, _MOST_LIKENESS = 2, 3
# So many pairs of embeddings are compared at once, which bounds the memory.
_PAIRS_AT_ONCE = 20_000
_TINY = 1e-6


class Appearance:
    """Compares the mean embeddings of parts of tracks. Short stretches of the former tracks show what one
    object scores, and what strangers do. Some of them hold a swap, so their medians set the scale."""

    def __init__(self, tracklets: Tracklets, clearness: np.ndarray) -> None:
        embeddings, self._times = _unit(tracklets.embeddings), tracklets.times
        weights = ((clearness * tracklets.scores) ** 2 * embeddings.any(axis=1)).astype(np.float32)
        embeddings -= weights @ embeddings / (weights.sum() + _TINY)
        embeddings *= weights[:, None]
        self._embeddings, self._weights = embeddings, weights
        self._quality, self._middle, self._span = 0.0, 0.0, 1.0

        same, others, tracks = self._samples(tracklets)
        if len(others):
            gap = np.median(same) - np.median(others)
            spread = np.hypot(_deviation(same), _deviation(others)) + _TINY
            self._middle, self._span = np.median(others) + gap / 2, max(gap, spread)
            self._quality = np.clip(gap / spread, 0, _BEST_SEPARATION) / _GOOD_SEPARATION
            self._quality *= tracks / (tracks + _HALF_BELIEVED_TRACKS)

    def changes(self, ids: np.ndarray, boxes: int) -> np.ndarray:
        """For each row, from 0 to about 1: how clearly so many ``boxes`` after it show another object than as
        many up to it."""
        changes = np.zeros(len(ids))
        if self._quality:
            (firsts, lasts), sums = run_bounds(ids), self._sums(slice(None))
            firsts, lasts = (each.repeat(lasts - firsts + 1) for each in (firsts, lasts))
            for rows in _parts(len(ids)):
                before = _means(sums, np.maximum(rows + 1 - boxes, firsts[rows]), rows + 1)
                after = _means(sums, rows + 1, np.minimum(rows + boxes, lasts[rows]) + 1)
                likeness, belief = self._compare(before, after)
                changes[rows] = belief * (-likeness / _USUAL_LIKENESS).clip(0)
        return changes

    def link_features(self, chains: Chains, pairs: Pairs) -> np.ndarray:
        """Terms that never fall as the two sides of a link look more alike."""
        features = np.zeros((len(pairs[0]), APPEARANCE_FEATURES), dtype=np.float32)
        if self._quality:
            sides = []
            for direction in (1, -1):
                order, starts, stops = chains.windows(self._times, _WINDOWS, direction)
                sides.append(_means(self._sums(order), starts, stops))
            for links in _parts(len(features)):
                before, after = (
                    [each[owners[links]] for each in side] for side, owners in zip(sides, pairs, strict=True)
                )
                likeness, belief = self._compare(before, after)
                terms = (likeness.clip(0), likeness.clip(None, 0), 1, -1)
                features[links] = np.hstack([belief * each for each in terms])
        return features

    def _samples(self, tracklets: Tracklets) -> tuple[np.ndarray, np.ndarray, int]:
        """Cosines between the halves of one stretch, those between the halves of two stretches of different
        tracks, and the number of tracks behind them."""
        is_last = (np.diff(tracklets.former_ids) != 0) | (np.diff(self._times // _STRETCH_SECONDS) != 0)
        firsts, lasts = run_bounds(run_numbers(is_last))
        sums, middles = self._sums(slice(None)), (firsts + lasts + 1) // 2
        early, first_belief = _means(sums, firsts, middles)
        late, belief = _means(sums, middles, lasts + 1)
        known = np.flatnonzero(np.minimum(first_belief, belief) > 0.5)
        known = known[self._times[firsts[known]].argsort(kind="stable")]
        early, late, owners = early[known], late[known], tracklets.former_ids[firsts[known]]
        same, others = ((early * each).sum(axis=1) for each in (late, np.roll(late, 1, axis=0)))
        return same, others[owners != np.roll(owners, 1)], len(np.unique(owners))

    def _sums(self, order: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        embeddings = np.pad(self._embeddings[order], ((1, 0), (0, 0)))
        return embeddings.cumsum(axis=0, out=embeddings), np.append(
            0, self._weights[order].cumsum(dtype=float)
        )

    def _compare(
        self, before: Sequence[np.ndarray], after: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeness, and how far it is believed."""
        likeness = 2 * _USUAL_LIKENESS * ((before[0] * after[0]).sum(axis=-1) - self._middle) / self._span
        return likeness.clip(-_MOST_LIKENESS, _MOST_LIKENESS), self._quality * before[1] * after[1]


def _means(
    sums: tuple[np.ndarray, np.ndarray], starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's direction, and how far it is believed."""
    total, mass = (each[stops] - each[starts] for each in sums)
    return _unit(total), mass / (mass + _HALF_BELIEVED_BOXES)


def _deviation(values: np.ndarray) -> float:
    """A normal distribution has 68 in 100 of its values within one standard deviation."""
    return float(np.quantile(np.abs(values - np.median(values)), 0.68))


def _parts(count: int) -> list[np.ndarray]:
    return np.array_split(np.arange(count), count // _PAIRS_AT_ONCE + 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), _TINY)
