"""Appearance as evidence for a link, on a scale that the video itself sets."""

import numpy as np
from scipy.sparse import csr_array

from ..structures.boxes import Pairs
from ..structures.tracklets import Tracklets
from .interface import APPEARANCE_FEATURES
from .runs import run_bounds

# A piece whose clear boxes add up to so much is half believed, and so is a scale from so many tracks.
_HALF_BELIEVED_BOXES, _HALF_BELIEVED_TRACKS = 3, 3
# A good encoder's matches lie so many deviations from its strangers, and none is believed to be much better.
_GOOD_SEPARATION, _BEST_SEPARATION = 2, 3
_TINY = 1e-6


class LinkAppearance:
    """Compares the pieces' mean embeddings. The two halves of a former track show what one object scores, and
    the halves of two tracks that began one after the other show what strangers do."""

    def __init__(self, tracklets: Tracklets, clearness: np.ndarray) -> None:
        embeddings = _unit(tracklets.embeddings)
        self._weights = (clearness * tracklets.scores) ** 2 * embeddings.any(axis=1)
        self._embeddings = embeddings - (self._weights @ embeddings / (self._weights.sum() + _TINY))
        firsts, lasts = run_bounds(tracklets.former_ids)
        tracks = np.arange(len(firsts)).repeat(lasts - firsts + 1)
        means, belief = self._means(2 * tracks + (np.arange(len(tracks)) > (firsts + lasts)[tracks] / 2))
        is_known = (belief[:-1:2] > 0.5) & (belief[1::2] > 0.5)
        early, late = means[:-1:2][is_known], means[1::2][is_known]
        self._quality = self._middle = 0.0
        self._span = 1.0
        if len(early) > 1:
            same, others = ((early * each).sum(axis=1) for each in (late, np.roll(late, 1, axis=0)))
            gap, spread = same.mean() - others.mean(), np.hypot(same.std(), others.std()) + _TINY
            self._middle, self._span = (same.mean() + others.mean()) / 2, max(gap, spread)
            self._quality = np.clip(gap / spread, 0, _BEST_SEPARATION) / _GOOD_SEPARATION
            self._quality *= len(early) / (len(early) + _HALF_BELIEVED_TRACKS)

    def features(self, pieces: np.ndarray, pairs: Pairs) -> np.ndarray:
        """Terms that never fall as two pieces look more alike. ``pieces`` numbers each row's from 0."""
        if not self._quality:
            return np.zeros((len(pairs[0]), APPEARANCE_FEATURES), dtype=np.float32)
        (means, belief), (rows, columns) = self._means(pieces), pairs
        places = (4 * ((means[rows] * means[columns]).sum(axis=1) - self._middle) / self._span).clip(-3, 3)
        terms = np.column_stack([places.clip(0), places.clip(None, 0), np.tile((1, -1), (len(rows), 1))])
        return (self._quality * (belief[rows] * belief[columns])[:, None] * terms).astype(np.float32)

    def _means(self, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table = csr_array((self._weights, (owners, np.arange(len(owners)))))
        mass = table.sum(axis=1)
        return _unit(table @ self._embeddings), mass / (mass + _HALF_BELIEVED_BOXES)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _TINY)
