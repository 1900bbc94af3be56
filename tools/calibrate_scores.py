"""Find the ``score_power`` that suits a RelationTrack's scores to the default tracker.

With it, a box that is as likely true as false gets the lowest score that can start a track.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit
from scipy.special import expit

from mottrack_plugin.config_files import load_config
from mottrack_plugin.errors import InputError
from mottrack_plugin.formats.finding import select_sequences
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.sequence import DISTRACTORS, PEDESTRIAN, SPLITS, Sequence
from mottrack_plugin.perception.detectors import Detector, load_detector
from mottrack_plugin.pipeline import PRESETS
from mottrack_plugin.structures.boxes import pairwise_iou
from mottrack_plugin.tracking.assigners.solvers import greedy_pairs

MATCH_IOU = 0.5
# Neighbouring frames tell little more.
FRAME_STEP = 10


def judged_boxes(detector: Detector, sequence: Sequence, split: str) -> Iterator[np.ndarray]:
    """Rows of a score, and 1 if the box is the best on a person. Boxes on distractors are left out."""
    truth = sequence.read_ground_truth()
    for number, path in list(sequence.images_in(split).items())[::FRAME_STEP]:
        found, here = detector.detect(read_image(path)), truth.at(number)
        is_close = pairwise_iou(found.boxes, here.boxes) >= MATCH_IOU
        rows, columns = np.nonzero(is_close & (here.classes == PEDESTRIAN))
        is_true = np.isin(np.arange(len(found)), rows[greedy_pairs(rows, columns, found.scores[rows])])
        counts = is_true | ~is_close[:, np.isin(here.classes, DISTRACTORS)].any(axis=1)
        yield np.column_stack([found.scores, is_true])[counts]


def even_odds_score(scores: np.ndarray, is_true: np.ndarray) -> float:
    """The middle of a logistic curve through them."""
    (middle, _), _ = curve_fit(
        lambda x, middle, width: expit((x - middle) / width), scores, is_true, (0.5, 0.1)
    )
    return middle


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    parser.add_argument("sequences", type=Path, help="labelled footage that the model did not train on")
    parser.add_argument("--split", choices=SPLITS, default="all")
    args = parser.parse_args()
    try:
        cfg = load_config(args.config)
        detector = load_detector(cfg, args.checkpoint, None, None)
        sequences = select_sequences(args.sequences, None)
        rows = np.vstack([rows for each in sequences for rows in judged_boxes(detector, each, args.split)])
    except InputError as error:
        parser.error(str(error))
    change = np.log(PRESETS["FusionTracker"]["birth_score"]) / np.log(even_odds_score(*rows.T))
    print(f"score_power={change * cfg.model.detector.test_cfg.get('score_power', 1):.1f}")
