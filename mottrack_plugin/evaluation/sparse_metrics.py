"""The official kit's HOTA and identity metrics, over only the pairs of identities that ever overlap.

The kit holds a table of all true identities by all tracks, which grows with the square of a video's
length. The tests hold these to its results.
"""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from trackeval.metrics import HOTA, Identity

from ..association.assignment import best_pairs

_EPSILON = np.finfo(float).eps
Data = dict[str, Any]


class SparseHOTA(HOTA):
    def eval_sequence(self, data: Data) -> Data:
        if not data["num_gt_dets"] or not data["num_tracker_dets"]:
            return super().eval_sequence(data)
        true_lengths = np.bincount(np.concatenate(data["gt_ids"]))
        track_lengths = np.bincount(np.concatenate(data["tracker_ids"]))
        keys, overlaps = _match_frames(data, true_lengths, track_lengths)
        pairs, pair_of = np.unique(keys, return_inverse=True)
        true_id, track = np.divmod(pairs, len(track_lengths))
        true_length, track_length = true_lengths[true_id], track_lengths[track]

        is_hit = overlaps >= self.array_labels[:, None] - _EPSILON
        shared = np.array([np.bincount(pair_of[hits], minlength=len(pairs)) for hits in is_hit], dtype=float)
        hits = shared.sum(axis=1)
        unions = {"AssA": true_length + track_length - shared, "AssRe": true_length, "AssPr": track_length}
        counts = {name: (shared**2 / each).sum(axis=1) / np.maximum(hits, 1) for name, each in unions.items()}
        counts |= {
            "HOTA_TP": hits,
            "HOTA_FN": data["num_gt_dets"] - hits,
            "HOTA_FP": data["num_tracker_dets"] - hits,
            "LocA": np.maximum(is_hit @ overlaps, 1e-10) / np.maximum(hits, 1e-10),
        }
        return self._compute_final_fields(counts)


class SparseIdentity(Identity):
    def eval_sequence(self, data: Data) -> Data:
        if not data["num_gt_dets"] or not data["num_tracker_dets"]:
            return super().eval_sequence(data)
        keys = [_keys(data, frame, *np.nonzero(iou >= self.threshold)) for frame, iou in _frames(data)]
        pairs, shared = np.unique(np.concatenate(keys), return_counts=True)
        true_id, track = np.divmod(pairs, data["num_tracker_ids"])
        hits = int(shared[best_pairs(true_id, track, shared.astype(float))].sum())
        counts = {"IDTP": hits, "IDFN": data["num_gt_dets"] - hits, "IDFP": data["num_tracker_dets"] - hits}
        return self._compute_final_fields(counts)


def _frames(data: Data) -> list[tuple[int, np.ndarray]]:
    return list(enumerate(data["similarity_scores"]))


def _keys(data: Data, frame: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """One number for each pair of a true identity and a track."""
    return data["gt_ids"][frame][rows] * data["num_tracker_ids"] + data["tracker_ids"][frame][columns]


def _match_frames(data: Data, true_lengths: np.ndarray, track_lengths: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each frame's matches, by IoU times how well the two identities align over the video: keys and IoUs."""
    keys, shares = [], []
    for frame, iou in _frames(data):
        rows, columns = np.nonzero(iou)
        keys.append(_keys(data, frame, rows, columns))
        shares.append(iou[rows, columns] / (iou.sum(1)[rows] + iou.sum(0)[columns] - iou[rows, columns]))
    pairs, pair_of = np.unique(np.concatenate(keys), return_inverse=True)
    shared = np.bincount(pair_of, np.concatenate(shares))
    true_id, track = np.divmod(pairs, len(track_lengths))
    alignment = shared / (true_lengths[true_id] + track_lengths[track] - shared)

    matched, overlaps = [], []
    for frame, iou in _frames(data):
        gains = iou.copy()
        gains[iou != 0] *= alignment[pairs.searchsorted(keys[frame])]
        rows, columns = linear_sum_assignment(-gains)
        matched.append(_keys(data, frame, rows, columns))
        overlaps.append(iou[rows, columns])
    return np.concatenate(matched), np.concatenate(overlaps)
