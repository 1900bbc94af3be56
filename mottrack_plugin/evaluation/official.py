"""HOTA, CLEAR and identity scores by the official kit's rules, from rows in memory."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from ..formats.mot_text import Rows
from ..structures.overlaps import EPSILON, find_overlaps
from .counts import MATCH_IOU, Comparison, Counts
from .matching import match_frames

Scores = dict[str, float]

# The kit's floor under both sides of LocA's fraction, by which no matches give 100.
_TINY = 1e-10
_TOTALS = ("IDSW", "TP", "FP", "FN", "Frag", "MT", "PT", "ML")


def compare(truth: Rows, results: Rows, scored: int, distractors: Collection[int] = ()) -> Comparison:
    """Class ``scored`` against all results, but for those that match a box of a distractor class."""
    overlaps = find_overlaps(truth, results)
    is_distractor = np.isin(truth.classes, list(distractors))
    is_kept = np.ones(len(results), dtype=bool)
    if is_distractor.any():
        close = overlaps[overlaps.iou >= MATCH_IOU - EPSILON]
        close = close[np.isin(truth.frames, truth.frames[close.rows[is_distractor[close.rows]]])[close.rows]]
        matches = match_frames(truth, results, close, close.iou)
        is_kept[matches.columns[is_distractor[matches.rows]]] = False
    is_scored = (truth.scores != 0) & (truth.classes == scored)
    frames = np.union1d(truth.frames, results.frames)
    return Comparison(truth[is_scored], results[is_kept], overlaps.among(is_scored, is_kept), frames)


def summarize(sequences: Mapping[str, Mapping[str, Counts]]) -> dict[str, Any]:
    """From counts by sequence and class: ``combined``, ``sequences`` and, for several, ``classes``."""
    parts = [counts for classes in sequences.values() for counts in classes.values()]
    if not any(counts["true_boxes"] for counts in parts):
        raise InputError(
            f"nothing to score: the ground truth of {', '.join(sequences)} has no box that counts in these "
            "frames. It is empty there, or holds only distractors and ignored boxes. "
            "If its classes are your own, name them in gt/labels.txt, one on each line"
        )
    names = dict.fromkeys(name for classes in sequences.values() for name in classes)
    summary = {
        "combined": pooled_scores(parts),
        "sequences": {name: pooled_scores(classes.values()) for name, classes in sequences.items()},
    }
    if len(names) > 1:
        summary["classes"] = {
            name: pooled_scores(each[name] for each in sequences.values() if name in each) for name in names
        }
    return summary


def pooled_scores(parts: Iterable[Counts]) -> Scores:
    """Percentages and totals from the parts' summed counts. Averaging their scores would be wrong."""
    parts = list(parts)
    total = {name: sum(each[name] for each in parts) for name in parts[0]}
    true, found, hits = total["true_boxes"], total["result_boxes"], total["TP"]
    detection = total["HOTA_TP"] / np.maximum(true + found - total["HOTA_TP"], 1)
    association = total["AssA_sum"] / np.maximum(total["HOTA_TP"], 1)
    fractions = {
        "HOTA": np.sqrt(detection * association),
        "DetA": detection,
        "AssA": association,
        "LocA": np.maximum(total["LocA_sum"], _TINY) / np.maximum(total["HOTA_TP"], _TINY),
        "MOTA": (hits - (found - hits) - total["IDSW"]) / max(true, 1),
        "MOTP": total["MOTP_sum"] / max(hits, 1),
        "Recall": hits / max(true, 1),
        "Precision": hits / max(found, 1),
        "IDF1": total["IDTP"] / max((true + found) / 2, 1),
        "IDP": total["IDTP"] / max(found, 1),
        "IDR": total["IDTP"] / max(true, 1),
    }
    total |= {"FP": found - hits, "FN": true - hits}
    percentages = {name: 100 * float(np.mean(value)) for name, value in fractions.items()}
    return percentages | {name: int(total[name]) for name in _TOTALS}
