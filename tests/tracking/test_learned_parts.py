"""The learned tracker's parts that hold no weights."""

import numpy as np
import pytest
from helpers import detections, person
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin.structures import Detections
from mottrack_plugin.structures.boxes import overlapping_pairs, pairwise_iou
from mottrack_plugin.tracking import Gate, TrackTable
from mottrack_plugin.tracking.clock import Clock
from mottrack_plugin.tracking.gates import ShortlistGate
from mottrack_plugin.tracking.learned.features import Crowding
from mottrack_plugin.tracking.life_cycle import LifeCycle
from mottrack_plugin.tracking.motion import TrailMotion


def predicted(frames, warp=None):
    """The motion model, and the table one frame after these, in which track i took detection i."""
    motion, clock, table = TrailMotion(strong_score=0.7), Clock(30), TrackTable.empty()
    life_cycle, rows = LifeCycle(motion, Gate(), [], []), np.arange(len(frames[0]))
    life_cycle.advance(table, clock.tick(None, True))
    table = life_cycle.start(table, detections(*frames[0]), rows)
    for boxes in frames[1:]:
        life_cycle.advance(table, clock.tick(None, True), warp)
        life_cycle.carry_on(table, rows, detections(*boxes))
    life_cycle.advance(table, clock.tick(None, True), warp)
    return motion, table


def shortlist(tracks, found):
    motion, table = predicted([tracks] * 5)
    return list(zip(*ShortlistGate(motion=motion).pairs(table, detections(*found)), strict=True))


@given(st.integers(0, 10**6), st.integers(0, 30))
def test_the_sweep_finds_each_overlap_once(seed, count):
    corners, sizes = np.random.default_rng(seed).integers(1, 12, (2, count, 2)).astype(float)
    boxes = np.hstack([corners, corners + sizes])
    expected = np.argwhere(np.triu(pairwise_iou(boxes, boxes), 1)).tolist()
    assert sorted(map(sorted, zip(*overlapping_pairs(boxes), strict=True))) == expected


def test_crowding_by_hand():
    boxes = np.array([[0.0, 0, 10, 10], [5, 0, 15, 20], [50, 0, 60, 10]])
    expected = [[0.2, 0.2, 0], [0, 0.2, 0], [0.5, 0.25, 0], [0.5, 0, 0], [0.25, 0.5, 0]]
    np.testing.assert_allclose(Crowding.of(Detections.of(boxes, np.array([0.9, 0.8, 0.7]))), expected)


def test_each_velocity_of_a_steady_walker_is_one_step():
    motion, table = predicted([[person(4 * t)] for t in range(40)])
    back, *velocities = motion.displacements(table)[0, :4]
    np.testing.assert_allclose(velocities, [[4 / 40, 0, 0, 0]] * 3, atol=1e-5)
    np.testing.assert_allclose(back, [-4 / 40, 0, 0, 0], atol=2e-3)


def test_the_cameras_motion_leaves_no_trail():
    motion, table = predicted([[person(4 * t)] for t in range(10)], np.array([[1.0, 0, 4], [0, 1, 0]]))
    np.testing.assert_allclose(motion.displacements(table), 0, atol=1e-6)


@pytest.mark.parametrize(
    ("gap", "expected"), [(15, [(0, 0), (0, 1), (1, 0), (1, 1)]), (60, [(0, 0), (1, 1)])]
)
def test_the_shortlist_keeps_only_rivals_that_could_compete(gap, expected):
    assert shortlist(*[[person(0), person(gap)]] * 2) == expected


def test_only_an_unexplained_track_reaches_a_far_and_unexplained_detection():
    assert shortlist([person(0), person(200)], [person(200), person(400)]) == [(0, 1), (1, 0)]


def test_a_heap_of_boxes_costs_few_pairs_and_loses_no_box():
    heap = [person(x) for x in np.linspace(0, 10, 200)]
    pairs = shortlist(heap, heap)
    assert len(pairs) <= 6 * 400 and {(n, n) for n in range(200)} <= {*pairs}
