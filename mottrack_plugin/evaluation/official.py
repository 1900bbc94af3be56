"""HOTA, CLEAR and identity scores by the official kit's rules, from rows in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR

from ..association.boxes import box_sizes
from ..formats.mot_text import Rows
from ..formats.sequence import PEDESTRIAN
from .sparse_metrics import SparseHOTA, SparseIdentity

Counts = dict[str, dict[str, Any]]
Scores = dict[str, float]

_QUIET = {"PRINT_CONFIG": False}
_METRICS = {"HOTA": SparseHOTA(), "CLEAR": CLEAR(dict(_QUIET)), "Identity": SparseIdentity(dict(_QUIET))}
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


@dataclass(frozen=True)
class Comparison:
    """One class in one sequence: the rows that count, and for each of ``frames`` the kit's ``data``."""

    truth: Rows
    results: Rows
    frames: np.ndarray
    data: dict[str, Any]

    def counts(self) -> Counts:
        return {name: metric.eval_sequence(self.data) for name, metric in _METRICS.items()}


def compare(truth: Rows, results: Rows, benchmark: str) -> Comparison:
    """Class 1 is scored. Results on the benchmark's distractors are set aside."""
    rules = _Rules(benchmark)
    # A frame without any box changes none of the scores that we report.
    frames = np.union1d(truth.frames, results.frames)
    raw: dict[str, Any] = {"seq": "", "num_timesteps": len(frames)}
    # The kit passes the results' confidences through, so they can tell us which rows it kept.
    for side, rows, marks in (("gt", truth, truth.scores), ("tracker", results, np.arange(len(results)))):
        columns = {
            # The kit allocates an array as long as the largest id.
            "ids": np.unique(rows.ids, return_inverse=True)[1],
            "dets": np.hstack([rows.boxes[:, :2], box_sizes(rows.boxes)]),
            "classes": rows.classes,
            "confidences": marks,
        }
        starts = rows.frames.searchsorted(frames)
        raw |= {f"{side}_{name}": np.split(column, starts)[1:] for name, column in columns.items()}
    raw["gt_extras"] = [{"zero_marked": flags} for flags in raw["gt_confidences"]]
    raw["similarity_scores"] = list(map(rules._calculate_similarities, raw["gt_dets"], raw["tracker_dets"]))
    data = rules.get_preprocessed_seq_data(raw, "pedestrian")
    kept = np.concatenate([np.zeros(0, dtype=int), *data["tracker_confidences"]])
    return Comparison(truth[(truth.scores != 0) & (truth.classes == PEDESTRIAN)], results[kept], frames, data)


def summarize(sequences: Mapping[str, Mapping[str, Counts]]) -> dict[str, Any]:
    """From counts by sequence and class: ``combined``, ``sequences`` and, for several, ``classes``."""
    names = dict.fromkeys(name for classes in sequences.values() for name in classes)
    summary = {
        "combined": _pooled(counts for classes in sequences.values() for counts in classes.values()),
        "sequences": {name: _pooled(classes.values()) for name, classes in sequences.items()},
    }
    if len(names) > 1:
        summary["classes"] = {
            name: _pooled(each[name] for each in sequences.values() if name in each) for name in names
        }
    return summary


def _pooled(parts: Iterable[Counts]) -> Scores:
    numbered = dict(enumerate(parts))
    return _scores(
        {
            name: metric.combine_sequences({number: counts[name] for number, counts in numbered.items()})
            for name, metric in _METRICS.items()
        }
    )


def _scores(counts: Counts) -> Scores:
    percentages = {
        name: 100 * float(np.mean(counts[metric][field]))
        for metric, fields in _PERCENTAGES.items()
        for name, field in fields.items()
    }
    return percentages | {name: int(counts["CLEAR"][field]) for name, field in _TOTALS.items()}
