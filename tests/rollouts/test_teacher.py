"""The teacher's labels on hand-made clips, played by a network that is told what to answer."""

import numpy as np
import pytest
from helpers import person

from mottrack_plugin.datasets.simulation.clip import BoxClip, boxes_as_rows
from mottrack_plugin.pipeline import Pipeline
from mottrack_plugin.rollouts.identities import NOBODY, identify
from mottrack_plugin.rollouts.replay_buffer import ReplayBuffer, into_shards
from mottrack_plugin.rollouts.teacher import play
from mottrack_plugin.tracking.learned.interface import OFFSET_GAIN, PAIR_IOU, Decisions


class ByOverlap:
    def decide(self, inputs):
        pairs, tracks = inputs.pairs, np.ones(len(inputs.tracks), np.float32)
        odds, offsets = pairs[:, PAIR_IOU] + 1, pairs[:, :4] / OFFSET_GAIN
        births = np.full(len(inputs.detections), 5, np.float32)
        return Decisions(odds, 0 * odds + 5, offsets, -5 * tracks, np.zeros((len(tracks), 4)), tracks, births)


def clip_of(truth, detections=None):
    """Each is a list of frames, and a frame is a dict of left edges by id."""

    def rows(frames):
        numbers, ids, lefts = np.array(
            [(n, *each) for n, frame in enumerate(frames) for each in frame.items()]
        ).T
        return boxes_as_rows(numbers, ids, np.array([person(x) for x in lefts]), np.full(len(ids), 0.9))

    return BoxClip(np.arange(len(truth)) / 30, (2000, 400), rows(truth), rows(detections or truth))


def played(clip):
    return play(Pipeline(dict(type="LearnedTracker", network=ByOverlap(), scorers=None)), clip)


def right_pairs(lesson, name):
    is_right = getattr(lesson.targets, name) == 1
    return sorted(zip(lesson.inputs.rows[is_right], lesson.inputs.columns[is_right], strict=True))


def test_a_swap_is_one_mistake_and_should_be_undone_while_it_is_fresh():
    lessons, error_rate = played(clip_of([{0: 100, 1: 130}] * 30 + [{0: 130, 1: 100}] * 30))
    undone, kept = [(0, 0), (1, 1)], [(0, 1), (1, 0)]
    assert [right_pairs(lessons[n], "follows") for n in (29, 30, 31)] == [undone, undone, kept]
    assert [right_pairs(lessons[n], "is_same") for n in (30, 33, 59)] == [undone, undone, kept]
    assert error_rate == pytest.approx(2 / 118, rel=0.02)


def test_a_missed_object_is_to_be_reported_and_kept_and_one_that_left_is_not():
    truth = [{0: 100 + n, 1: 500, 2: 900} if n < 10 else {0: 100 + n, 2: 900} for n in range(200)]
    detections = [{2: 900} if n == 10 else frame for n, frame in enumerate(truth)]
    targets = played(clip_of(truth, detections))[0][10].targets
    np.testing.assert_array_equal(targets.returns, [1, 0, np.nan])
    assert targets.missed_counts[0] == 1 and np.abs(targets.missed_offsets[0]).max() < 0.05
    assert np.isnan(targets.missed_offsets[1:]).all()


def test_only_a_new_object_should_start_a_track():
    truth = [{0: 100}] * 5 + [{0: 100, 1: 500}]
    targets = played(clip_of(truth, [*truth[:5], {0: 100, 1: 500, 2: 900, 3: 108}]))[0][5].targets
    np.testing.assert_array_equal(targets.is_object, [np.nan, 1, 0, 0])


def test_one_box_on_two_objects_does_not_change_sides_with_its_jitter():
    detections = [{0: 100}] + [{0: 104 + 2 * (n % 2), 1: 900} for n in range(9)]
    clip = clip_of([{0: 100, 1: 110}] * 10, detections)
    shown = identify(clip, list(clip.frames()))
    assert [each.identities.tolist() for each in shown[1:]] == [[0, NOBODY]] * 9


def test_a_batch_keeps_each_pair_with_its_own_track_and_detection():
    buffer = ReplayBuffer(50, random := np.random.default_rng(0))
    lessons = played(clip_of([{0: 100, 1: 120, 2: 500}] * 20))[0]
    for lesson in lessons:
        tracks, detections, pairs, _, rows, columns = lesson.inputs
        for features in (tracks, detections):
            features[:, 0] = np.random.randint(1000, size=len(features))
        pairs[:, 0], pairs[:, 1] = tracks[rows, 0], detections[columns, 0]
    buffer.add(into_shards(lessons, 20, random), 1.0)
    (tracks, detections, pairs, _, rows, columns), targets = buffer.sample(8)
    assert len(targets.is_same) == len(pairs) > 50
    assert (pairs[:, 0] == tracks[rows, 0]).all() and (pairs[:, 1] == detections[columns, 0]).all()
