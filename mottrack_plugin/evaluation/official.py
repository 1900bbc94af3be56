"""HOTA, CLEAR and identity scores, computed by the official kit from rows in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR, HOTA, Identity

from ..association.boxes import box_sizes
from ..formats.mot_text import Rows

Counts = dict[str, dict[str, Any]]
Scores = dict[str, float]

_QUIET = {"PRINT_CONFIG": False}
_METRICS = {"HOTA": HOTA(), "CLEAR": CLEAR(dict(_QUIET)), "Identity": Identity(dict(_QUIET))}
_PERCENTAGES = {
    "HOTA": {name: name for name in ("HOTA", "DetA", "AssA", "LocA")},
    "CLEAR": {"MOTA": "MOTA", "MOTP": "MOTP", "Recall": "CLR_Re", "Precision": "CLR_Pr"},
    "Identity": {name: name for name in ("IDF1", "IDP", "IDR")},
}
_TOTALS = {"IDSW": "IDSW", "TP": "CLR_TP", "FP": "CLR_FP", "FN": "CLR_FN", "Frag": "Frag"}
_TOTALS |= {name: name for name in ("MT", "PT", "ML")}


class _Rules(MotChallenge2DBox):
    """The kit's treatment of distractors, without its constructor's search for files."""

    def __init__(self, benchmark: str) -> None:
        self.benchmark = benchmark
        self.do_preproc = True
        self.valid_class_numbers = list(range(1, 14))
        self.class_name_to_class_id = {
            "pedestrian": 1,
            "person_on_vehicle": 2,
            "non_mot_vehicle": 6,
            "static_person": 7,
            "distractor": 8,
            "reflection": 12,
        }


def count_sequence(truth: Rows, results: Rows, benchmark: str) -> Counts:
    """One sequence's raw counts, for ``summarize``."""
    rules = _Rules(benchmark)
    # A frame without any box changes none of the scores that we report.
    frames = np.union1d(truth.frames, results.frames)
    raw: dict[str, Any] = {"seq": "", "num_timesteps": len(frames)}
    for side, rows in (("gt", truth), ("tracker", results)):
        columns = {
            # The kit allocates an array as long as the largest id.
            "ids": np.unique(rows.ids, return_inverse=True)[1],
            "dets": np.hstack([rows.boxes[:, :2], box_sizes(rows.boxes)]),
            "classes": rows.classes,
            "confidences": rows.scores,
        }
        starts = rows.frames.searchsorted(frames)
        raw |= {f"{side}_{name}": np.split(column, starts)[1:] for name, column in columns.items()}
    raw["gt_extras"] = [{"zero_marked": flags} for flags in raw["gt_confidences"]]
    raw["similarity_scores"] = list(map(rules._calculate_similarities, raw["gt_dets"], raw["tracker_dets"]))
    data = rules.get_preprocessed_seq_data(raw, "pedestrian")
    return {name: metric.eval_sequence(data) for name, metric in _METRICS.items()}


def summarize(sequences: Mapping[str, Counts]) -> dict[str, Any]:
    """``{"combined": scores, "sequences": {name: scores}}``. Combining pools the counts."""
    combined = {
        name: metric.combine_sequences({sequence: counts[name] for sequence, counts in sequences.items()})
        for name, metric in _METRICS.items()
    }
    return {
        "combined": _scores(combined),
        "sequences": {name: _scores(each) for name, each in sequences.items()},
    }


def _scores(counts: Counts) -> Scores:
    percentages = {
        name: 100 * float(np.mean(counts[metric][field]))
        for metric, fields in _PERCENTAGES.items()
        for name, field in fields.items()
    }
    return percentages | {name: int(counts["CLEAR"][field]) for name, field in _TOTALS.items()}
