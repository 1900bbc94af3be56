"""Detectors, objects and footage that are unlike a street filmed at 30 frames a second."""

import cv2
import numpy as np
import pytest
from helpers import mottrack, person, texture, write_sequence
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin import Tracker

SIZE = (640, 360)
pytestmark = pytest.mark.parametrize("name", ["fusion", "motion"])


def run(name, frames, images=None, **settings):
    tracker = Tracker(tracker=name, **settings)
    return [
        tracker.update(image, rows)
        for image, rows in zip(images or [None] * len(frames), frames, strict=True)
    ]


def ids(name, frames, images=None, **settings):
    return [each.ids.tolist() for each in run(name, frames, images, **settings)]


def street(score_of=lambda scores: scores):
    """Three walkers who come one after the other, and weak clutter."""
    random, frames = np.random.default_rng(0), []
    for t in range(60):
        boxes = [person(150 * k + 2 * t) for k in range(3) if t >= 10 * k] + [
            person(random.uniform(700, 9000))
        ]
        scores = np.append(random.uniform(0.85, 0.95, len(boxes) - 1), random.uniform(0.02, 0.3))
        frames.append(np.column_stack([boxes, score_of(scores)]))
    return frames


@pytest.mark.parametrize("stray", [1.0001, -0.001, 7, 250])
def test_one_stray_score_changes_no_id(name, stray):
    frames = street()
    frames[35][0, 4] = stray
    assert ids(name, frames)[36:] == ids(name, street())[36:] == [[1, 2, 3]] * 24


@pytest.mark.parametrize("score_of", [lambda p: 100 * p, lambda p: np.log(p / (1 - p))])
def test_percentages_and_logits_give_the_tracks_of_their_probabilities(name, score_of):
    for given_so, plain in zip(run(name, street(score_of)), run(name, street()), strict=True):
        np.testing.assert_allclose(given_so.boxes, plain.boxes)
        np.testing.assert_allclose(given_so.scores, plain.scores)


@pytest.mark.parametrize("score", [0.4, 0.5, 0.6])
def test_a_timid_detectors_object_is_tracked_with_its_own_score(name, score):
    frames = [[]] + [[[*person(3 * t), score]] for t in range(20)]
    last = run(name, frames)[-1]
    assert (last.ids.tolist(), last.scores.tolist()) == ([1], [score])
    assert not any(ids(name, frames, birth_score=score + 0.01))


def test_clutter_in_an_empty_scene_is_not_tracked_and_the_run_says_why(name, tmp_path, capsys):
    scores = np.random.default_rng(0).uniform(0.1, 0.3, 50)
    rows = [f"{t},-1,10,10,20,30,{score}" for t, score in enumerate(scores, start=1)]
    sequence = write_sequence(tmp_path / "empty", length=50, images=False, detections=rows)
    assert (
        mottrack("track", sequence, "--detections", "public", "--tracker", name, "--out", tmp_path / "out")
        == 0
    )
    assert (tmp_path / "out/empty.txt").read_text() == ""
    assert f"best score was {scores.max():.2f}" in capsys.readouterr().err


def test_a_long_weak_spell_does_not_delay_an_object_that_turns_strong(name):
    frames = [[[*person(400), 0.95], [*person(0), score]] for score in [0.55] + [0.3] * 90 + [0.9] * 2]
    assert ids(name, [[[*person(400), 0.95]]] * 5 + frames)[-3::2] == [[1], [1, 2]]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=30))
def test_a_track_has_the_label_that_it_had_most(name, labels):
    for seen, tracks in enumerate(
        run(name, [[[*person(t), 0.9, each]] for t, each in enumerate(labels)]), start=1
    ):
        counts = np.bincount(labels[:seen])
        assert tracks.ids.tolist() == [1] and counts[tracks.labels[0]] == counts.max()


def test_another_label_can_bar_a_match(name):
    frames = [[[*person(t), 0.9, t // 5]] for t in range(10)]
    assert ids(name, frames, match_across_classes=False, coast_seconds=0)[-1] == [2]


@pytest.mark.parametrize(("rest", "step"), [(15, (20, 0)), (15, (-30, 35)), (0, (20, 5))])
def test_a_small_fast_ball_keeps_its_id(name, rest, step):
    corners = 1000 + np.outer(np.maximum(np.arange(40) - rest, 0), step)
    frames = [[[*each, *(each + 12), 0.85]] for each in corners]
    tracks = run(name, frames)
    assert [each.ids.tolist() for each in tracks] == [[1]] * 40
    np.testing.assert_allclose([each.boxes[0, :2] for each in tracks], corners, atol=2)


def test_a_jump_is_not_guessed_between_two_candidates(name):
    frames = [[[100, 100, 112, 112, 0.9]]] * 10 + [[[130, 100, 142, 112, 0.9], [65, 100, 77, 112, 0.9]]]
    last = run(name, frames)[-1]
    assert 1 not in last.ids[last.detection_index >= 0]


@pytest.mark.parametrize("step", [45, 80, 130])
def test_a_walker_filmed_once_a_second_keeps_their_id(name, step):
    assert ids(name, [[[*person(step * t), 0.9]] for t in range(8)], frame_rate=1) == [[1]] * 8


@pytest.mark.parametrize("missed", [None, 20, 21, 24])
@pytest.mark.parametrize("change", ["topples", "stops", "turns"])
def test_an_abrupt_change_keeps_the_id(name, change, missed):
    def box(t):
        if change != "topples":
            return person(15 * (min(t, 20) if change == "stops" else 20 - abs(t - 20)))
        angle = np.clip((t - 20) / 6, 0, 1) ** 2 * np.pi / 2
        cos, sin = np.cos(angle), np.sin(angle)
        return [200, 280 - 130 * cos - 40 * sin, 200 + 40 * cos + 130 * sin, 280]

    found = ids(name, [[] if t == missed else [[*box(t), 0.9]] for t in range(40)])
    assert found == [[] if t == missed else [1] for t in range(40)]


@pytest.mark.parametrize("every", [2, 3, 5])
def test_a_newcomer_gets_an_id_from_a_detector_that_skips_frames(name, every):
    frames = [[[*person(2 * t), 0.9], [*person(500 - 2 * t), 0.9]][: 1 + (t >= 20)] for t in range(60)]
    found = ids(name, [rows if t % every == 0 else [] for t, rows in enumerate(frames)])
    assert found[30:] == [[1, 2]] * 30


@pytest.mark.parametrize(("is_covered", "expected"), [(True, 1), (False, 3)])
def test_time_behind_a_lorry_counts_for_less(name, is_covered, expected):
    car, top = [300, 150, 390, 200, 0.9], 120 if is_covered else 400
    frames = [
        [[270 - 2 * t, top, 560 - 2 * t, top + 130, 0.9], car][: 2 - (10 <= t < 50)][::-1] for t in range(55)
    ]
    last = run(name, frames, frame_rate=10, max_lost_seconds=3)[-1]
    assert last.ids[last.detection_index == 0].tolist() == [expected]


@pytest.mark.parametrize("is_clipped", [True, False])
@pytest.mark.parametrize("speed", [3, 8])
@pytest.mark.parametrize("last_inside", [2, 16])
def test_who_enters_where_another_left_gets_a_new_id(name, is_clipped, speed, last_inside):
    lefts = SIZE[0] - last_inside - speed * np.arange(25)
    boxes = np.array([person(x) for x in [*lefts[::-1], *lefts]])
    found = ids(
        name, [[[*each, 0.9]] for each in boxes.clip(0, SIZE[0] if is_clipped else None)], image_size=SIZE
    )
    assert found[10] == [1] and len(found[-1]) == 1 and found[-1] != [1]


def test_who_slows_down_and_turns_at_the_border_keeps_their_id(name):
    frames = [[[*person(625 - 0.04 * (t - 50) ** 2), 0.9]] for t in range(100)]
    assert ids(name, frames, image_size=SIZE) == [[1]] * 100


@pytest.mark.parametrize("factors", [(2, 2), (0.5, 0.5), (2, 1.5)])
def test_a_change_of_resolution_keeps_the_ids(name, factors):
    scales = [(1, 1)] * 10 + [factors] * 10
    images = [cv2.resize(texture(0, SIZE), None, fx=x, fy=y) for x, y in scales]
    frames = [
        [[*np.tile(each, 2) * person(x + 4 * t), 0.9] for x in (100, 160)] for t, each in enumerate(scales)
    ]
    tracks = run(name, frames, images)
    assert [each.ids.tolist() for each in tracks] == [[1, 2]] * 20
    np.testing.assert_allclose(tracks[10].boxes, np.array(frames[10])[:, :4], atol=1)


def scene(seed):
    return cv2.addWeighted(texture(seed, SIZE), 0.5, cv2.resize(texture(seed + 9, (96, 56)), SIZE), 0.5, 0)


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (scene(1), [2]),
        (scene(0) // 3, [1]),
        (0 * scene(0), [1]),
        (cv2.blur(np.roll(scene(0), 90, 1), (25, 1)), [1]),
    ],
    ids=["cut", "dimmed", "black", "blurred pan"],
)
def test_only_a_cut_ends_the_tracks(name, after, expected):
    found = ids(name, [[[*person(300), 0.9]]] * 10, [scene(0)] * 5 + [after] * 5)
    assert found[-1] == expected


def test_two_who_arrive_overlapping_and_are_surely_detected_get_ids(name):
    assert ids(name, [[[*person(3 * t), 0.95], [*person(3 * t + 10), 0.9]] for t in range(20)])[-1] == [1, 2]
