"""Our counts against TrackEval's own classes, from its preprocessing to its pooling."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR, HOTA, Identity

from mottrack_plugin.evaluation import matching
from mottrack_plugin.evaluation.events import trace
from mottrack_plugin.evaluation.official import compare, pooled_scores
from mottrack_plugin.formats.mot_text import Rows
from mottrack_plugin.formats.sequence import DISTRACTORS
from mottrack_plugin.structures import overlaps

FRAMES = 12
METRICS = (HOTA(), CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False}))
KIT_NAMES = {"Recall": "CLR_Re", "Precision": "CLR_Pr", "TP": "CLR_TP", "FP": "CLR_FP", "FN": "CLR_FN"}
SEEDS = st.integers(0, 10**6)


class Kit(MotChallenge2DBox):
    """Without the constructor's search for files."""

    benchmark, do_preproc, valid_class_numbers = "MOT17", True, range(1, 14)

    def __init__(self):
        names = ("pedestrian", "person_on_vehicle", "static_person", "distractor", "reflection")
        self.class_name_to_class_id = dict(zip(names, (1, 2, 7, 8, 12), strict=True))

    def data(self, truth, results):
        raw = {"seq": "", "num_timesteps": FRAMES}
        for side, rows in (("gt", truth), ("tracker", results)):
            frames = [rows.at(frame) for frame in range(1, FRAMES + 1)]
            for name, field in dict(ids="ids", dets="boxes", classes="classes", confidences="scores").items():
                raw[f"{side}_{name}"] = [getattr(each, field) for each in frames]
        raw["gt_extras"] = [{"zero_marked": flags} for flags in raw["gt_confidences"]]
        raw["similarity_scores"] = [
            self._calculate_box_ious(*pair, box_format="x0y0x1y1")
            for pair in zip(raw["gt_dets"], raw["tracker_dets"], strict=True)
        ]
        return self.get_preprocessed_seq_data(raw, "pedestrian")


def random_rows(random, identities, places):
    """Boxes on a grid of so many places, which makes ties, or anywhere. Some have no area."""
    keys = random.integers([1, 0], [FRAMES + 1, identities], (random.integers(200), 2))
    keys = np.unique(keys, axis=0)
    shape, ones = (len(keys), 2), np.ones(len(keys), dtype=int)
    corners = 5.0 * random.integers(0, places, shape) if places else random.uniform(-15, 15, shape)
    sizes = random.choice([20, 30, 0, -5], shape, p=[0.8, 0.16, 0.02, 0.02])
    return Rows(*keys.T, np.hstack([corners, corners + sizes]), ones, ones, ones)


def assert_equal_to_the_kit(seed, identities, places):
    random, sequences = np.random.default_rng(seed), []
    for _ in range(2):
        truth, results = (random_rows(random, identities, places) for _ in range(2))
        classes = random.choice([1, 3, 7], len(truth), p=[0.8, 0.1, 0.1])
        sequences.append((replace(truth, classes=classes, scores=random.random(len(truth)) < 0.9), results))
    data, expected = [Kit().data(*each) for each in sequences], {}
    for metric in METRICS:
        expected |= metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, data))))
    comparisons = [compare(*each, 1, DISTRACTORS) for each in sequences]
    for name, value in pooled_scores(each.counts() for each in comparisons).items():
        scale = 1 if isinstance(value, int) else 100
        assert value == pytest.approx(scale * np.mean(expected[KIT_NAMES.get(name, name)]), abs=1e-9), name
    assert sum(len(trace(each)[1]) for each in comparisons) == expected["IDSW"]


@given(SEEDS, st.sampled_from([2, 14, 200]), st.sampled_from([None, 1, 2, 5]))
def test_all_scores_equal_the_kits_with_ties_too(seed, identities, places):
    assert_equal_to_the_kit(seed, identities, places)


@settings(max_examples=20)
@given(SEEDS, st.sampled_from([14, 200]), st.sampled_from([0, 20]))
def test_the_ways_for_crowds_equal_the_kit(seed, identities, largest_group):
    limits = {"_SMALL_TABLE": 0, "_LARGEST_GROUP": largest_group}
    with patch.multiple(matching, **limits), patch.object(overlaps, "_BATCH", 50):
        assert_equal_to_the_kit(seed, identities, None)


@given(SEEDS)
def test_ties_in_a_crowd_fall_as_in_the_whole_table(seed):
    random, table = np.random.default_rng(seed), np.zeros((300, 300))
    table[*random.integers(300, size=(2, 600))] = random.choice([0.5, 1], 600)
    cells = table.nonzero()
    chosen = np.zeros(table.shape, dtype=bool)
    chosen[linear_sum_assignment(-table)] = True
    assert (matching.FramePairs(slice(None), *cells, table.shape).match(table[cells]) == chosen[cells]).all()


@given(SEEDS)
def test_the_share_inside_regions_equals_a_count_of_pixels(seed):
    random = np.random.default_rng(seed)

    def boxes(count):
        corners, ones = random.integers(0, 12, (count, 2)), np.ones(count, dtype=int)
        sides = np.hstack([corners, corners + random.integers(1, 9, (count, 2))])
        return Rows(np.sort(random.integers(1, 3, count)), ones, sides.astype(float), ones, ones, ones)

    def pixels(rows):
        areas = zip(rows.frames, rows.boxes.astype(int), strict=True)
        return [(frame, slice(y1, y2), slice(x1, x2)) for frame, (x1, y1, x2, y2) in areas]

    objects, regions, mask = boxes(30), boxes(12), np.zeros((3, 20, 20))
    for region in pixels(regions):
        mask[region] = 1
    expected = [mask[each].mean() >= 0.5 for each in pixels(objects)]
    assert overlaps.is_covered(objects, regions, 0.5).tolist() == expected
