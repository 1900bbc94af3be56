"""What HOTA, CLEAR and the identity metrics count, from only the pairs of boxes that overlap.

The official kit holds tables of all true boxes by all results, and of all identities by all tracks. They
grow with the square of a crowd and of a video's length. The tests hold these functions to its results.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..formats.mot_text import Rows
from ..structures.overlaps import EPSILON, Overlaps
from .matching import contested_frames, match_frames, match_sparsely

Counts = dict[str, Any]  # Numbers, or one for each of HOTA's thresholds. They add up over sequences.

MATCH_IOU = 0.5
_HOTA_THRESHOLDS = np.arange(0.05, 0.99, 0.05)
_CONTINUITY_BONUS = 1000
_MOSTLY_TRACKED, _PARTLY_TRACKED = 0.8, 0.2


@dataclass(frozen=True)
class Comparison:
    """One class in one sequence: the rows that count, which of them overlap, and the frames with any row."""

    truth: Rows
    results: Rows
    overlaps: Overlaps
    frames: np.ndarray

    def counts(self) -> Counts:
        totals = {"true_boxes": len(self.truth), "result_boxes": len(self.results)}
        return totals | self._count_hota() | self._count_clear() | self._count_identities()

    @cached_property
    def matches(self) -> Overlaps:
        """CLEAR's matches: those of the frame before where they still overlap enough, then the closest."""
        pairs = self.overlaps[self.overlaps.iou >= MATCH_IOU - EPSILON]
        keys, steps = self._keys(pairs), self._steps[pairs.rows]
        order = np.lexsort((steps, keys))
        follows = (np.diff(keys[order]) == 0) & (np.diff(steps[order]) == 1)
        # The same identity and track one step earlier. The last entry stands for none, and is no match.
        previous = np.full(len(pairs), len(pairs))
        previous[order[1:][follows]] = order[:-1][follows]
        is_match = np.arange(len(pairs) + 1) < len(pairs)
        for each in contested_frames(self.truth, self.results, pairs):
            gains = _CONTINUITY_BONUS * is_match[previous[each.span]] + pairs.iou[each.span]
            is_match[each.span] = each.match(gains)
        return pairs[is_match[:-1]]

    @cached_property
    def _identities(self) -> np.ndarray:
        return np.unique(self.truth.ids, return_inverse=True)[1]

    @cached_property
    def _tracks(self) -> np.ndarray:
        return np.unique(self.results.ids, return_inverse=True)[1]

    @cached_property
    def _steps(self) -> np.ndarray:
        """CLEAR's time for each true box. It stands still in frames where either side has no box."""
        return np.intersect1d(self.truth.frames, self.results.frames).searchsorted(self.truth.frames)

    def _keys(self, pairs: Overlaps) -> np.ndarray:
        """One number for each pair of a true identity and a track."""
        return (self._identities * len(self.results))[pairs.rows] + self._tracks[pairs.columns]

    def _total_lengths(self, keys: np.ndarray) -> np.ndarray:
        """The boxes of each key's identity and of its track together."""
        identities, tracks = np.divmod(keys, len(self.results))
        return np.bincount(self._identities)[identities] + np.bincount(self._tracks)[tracks]

    def _count_hota(self) -> Counts:
        matches = match_frames(self.truth, self.results, self.overlaps, self._alignment() * self.overlaps.iou)
        keys, key_of = np.unique(self._keys(matches), return_inverse=True)
        lengths = self._total_lengths(keys)
        sums = []
        for threshold in _HOTA_THRESHOLDS:
            is_hit = matches.iou >= threshold - EPSILON
            shared = np.bincount(key_of[is_hit], minlength=len(keys))
            sums.append((shared.sum(), (shared**2 / (lengths - shared)).sum(), matches.iou[is_hit].sum()))
        return dict(zip(("HOTA_TP", "AssA_sum", "LocA_sum"), np.array(sums).T, strict=True))

    def _alignment(self) -> np.ndarray:
        """For each overlap, how well its identity and its track go together over the whole video."""
        pairs = self.overlaps
        row_sums = np.bincount(pairs.rows, pairs.iou)[pairs.rows]
        # Summed in the kit's order, since the last bit decides between matchings that are otherwise equal.
        for each in contested_frames(self.truth, self.results, pairs):
            if each.is_small:
                row_sums[each.span] = each.table(pairs.iou[each.span]).sum(axis=1)[each.rows]
        shares = pairs.iou / (row_sums + np.bincount(pairs.columns, pairs.iou)[pairs.columns] - pairs.iou)
        del row_sums
        keys, key_of = np.unique(self._keys(pairs), return_inverse=True)
        shared = np.bincount(key_of, shares)
        return (shared / (self._total_lengths(keys) - shared))[key_of]

    def _count_clear(self) -> Counts:
        matches = self.matches[self._identities[self.matches.rows].argsort(kind="stable")]
        identities, lengths = self._identities[matches.rows], np.bincount(self._identities)
        is_same = np.diff(identities) == 0
        tracked = np.bincount(identities, minlength=len(lengths)) / lengths
        return {
            "TP": len(matches),
            "MOTP_sum": matches.iou.sum(),
            "IDSW": (is_same & (np.diff(self._tracks[matches.columns]) != 0)).sum(),
            "Frag": (is_same & (np.diff(self._steps[matches.rows]) > 1)).sum(),
            "MT": (tracked > _MOSTLY_TRACKED).sum(),
            "PT": ((tracked >= _PARTLY_TRACKED) & (tracked <= _MOSTLY_TRACKED)).sum(),
            "ML": (tracked < _PARTLY_TRACKED).sum(),
        }

    def _count_identities(self) -> Counts:
        close = self.overlaps[self.overlaps.iou >= MATCH_IOU]
        keys, shared = np.unique(self._keys(close), return_counts=True)
        identities, tracks = np.divmod(keys, len(self.results))
        return {"IDTP": shared[match_sparsely(identities, tracks, shared.astype(float))].sum()}
