from itertools import permutations

import numpy as np
import pytest
from helpers import detections
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from mmdet.models.task_modules import KalmanFilter

from mottrack_plugin import InputError
from mottrack_plugin.structures import Tracks
from mottrack_plugin.structures.boxes import pairwise_iou
from mottrack_plugin.tracking import Gate, TrackTable
from mottrack_plugin.tracking.assigners.solvers import best_pairs
from mottrack_plugin.tracking.clock import Clock
from mottrack_plugin.tracking.filtering import DetectionFilter
from mottrack_plugin.tracking.gaps import GapFiller
from mottrack_plugin.tracking.life_cycle import LifeCycle
from mottrack_plugin.tracking.motion import ConstantVelocityMotion


def filtered(kalman, boxes):
    """Yields one track's table for each box after the first: once predicted, and once corrected."""
    life_cycle, clock, only = LifeCycle(kalman, Gate(), [], []), Clock(30), np.zeros(1, int)
    table = TrackTable.empty()
    life_cycle.advance(table, clock.tick(None, True))
    table = life_cycle.start(table, detections(boxes[0]), only)
    for box in boxes[1:]:
        life_cycle.advance(table, clock.tick(None, True))
        yield table
        life_cycle.carry_on(table, only, detections(box))
        yield table


def hungarian(cost, limit):
    rows, columns = np.indices(cost.shape).reshape(2, -1)
    chosen = best_pairs(rows, columns, limit - cost.ravel())
    return rows[chosen], columns[chosen]


def scaled(detection_filter, *scores):
    return detection_filter(detections(*[[0, 0, 9, 9]] * len(scores), scores=scores)).scores.tolist()


def test_iou_by_hand():
    others = np.array([[5, 0, 15, 10], [0, 0, 5, 5], [10, 10, 20, 20], [3, 3, 3, 8]])
    np.testing.assert_allclose(pairwise_iou(np.array([[0, 0, 10, 10]]), others), [[1 / 3, 1 / 4, 0, 0]])


def test_kalman_filter_equals_mmdets_full_matrix_one():
    def measure(box):
        x1, y1, x2, y2 = box
        return np.array([(x1 + x2) / 2, (y1 + y2) / 2, (x2 - x1) / (y2 - y1), y2 - y1])

    boxes = np.array([100, 50, 140, 150]) + np.random.default_rng(0).normal(2, 2, (12, 4)).cumsum(axis=0)
    reference, kalman = KalmanFilter(), ConstantVelocityMotion()
    mean, covariance = reference.initiate(measure(boxes[0]))
    steps, pairs = filtered(kalman, boxes), (np.zeros(12, int), np.arange(12))
    for box in boxes[1:]:
        mean, covariance = reference.predict(mean, covariance)
        innovation, variance, _ = kalman.innovations(next(steps), detections(*boxes), pairs)
        distances = reference.gating_distance(mean, covariance, np.array([measure(each) for each in boxes]))
        np.testing.assert_allclose((innovation**2 / variance).sum(axis=1), distances)
        mean, covariance = reference.update(mean, covariance, measure(box))
        np.testing.assert_allclose(measure(next(steps).boxes[0]), mean[:4])


def test_one_step_of_the_width_filter_by_hand():
    # In units of (side / 20)^2 the predicted variance is 4 + 25 / 16 + 1, and a measurement's is 1.
    gain, kalman = 105 / 121, ConstantVelocityMotion(kalman="width")
    _, corrected = filtered(kalman, [[0, 0, 40, 100], [0, 0, 50, 120]])
    np.testing.assert_allclose(corrected.boxes, [[0, 0, 40 + 10 * gain, 100 + 20 * gain]], atol=1e-9)


def test_the_limit_is_part_of_the_assignment():
    # Unlimited, the crossed pairs win with 0.9 against 1.0, and both would then be cut.
    rows, columns = hungarian(np.array([[0.1, 0.45], [0.45, 0.9]]), limit=0.4)
    assert (rows.tolist(), columns.tolist()) == ([0], [0])


costs = st.floats(0, 1) | st.just(np.inf)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=4), elements=costs))
def test_hungarian_equals_brute_force(cost):
    height, width = cost.shape
    choices = permutations([*range(width), *[None] * height], height)
    best = min(sum(cost[row, at] - 0.6 for row, at in enumerate(each) if at is not None) for each in choices)
    rows, columns = hungarian(cost, 0.6)
    assert len(set(rows)) == len(set(columns)) == len(rows)
    assert (cost[rows, columns] - 0.6).sum() == pytest.approx(best)


@pytest.mark.parametrize(("max_gap", "expected"), [(2, [[0], [10], [20], [30]]), (1, [[0], [], [], [30]])])
def test_gaps_up_to_the_limit_are_filled(max_gap, expected):
    def at(frame, x):
        zero = np.zeros(1, int)
        return Tracks(frame, zero + 7, np.array([[x, 0.0, x + 5, 9]]), np.ones(1), zero, zero, time=frame)

    filler = GapFiller(max_gap)
    output = [
        filler.push(tracks) for tracks in (at(1, 0), Tracks(2, time=2), Tracks(3, time=3), at(4, 30))
    ] + filler.flush()
    assert [tracks.frame for tracks in output] == list(range(1 - max_gap, 5))
    assert [tracks.boxes[:, 0].tolist() for tracks in output[max_gap:]] == expected


def test_probabilities_pass_and_other_scores_are_ranked():
    assert scaled(DetectionFilter(), 0.2, 1.0) == [0.2, 1.0]
    ranking = DetectionFilter()
    np.testing.assert_allclose(scaled(ranking, 140, 10), [1.0, 0.7])
    np.testing.assert_allclose(scaled(ranking, 0.5, 50), [0.55, 0.85])


def test_a_stated_score_range_is_linear():
    assert scaled(DetectionFilter(score_range=(10, 110), min_score=0), 0, 35, 200) == [0, 0.25, 1]
    with pytest.raises(InputError, match="score_range"):
        DetectionFilter(score_range=(5, 5))
