import pickle
from functools import partial

import numpy as np
import pytest
from helpers import BareTracker, detections, ids_over, person
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin import InputError

Cascade = partial(BareTracker, "CascadeTracker")


def test_a_track_through_its_life():
    here, gone = detections(person(100)), detections()
    tracker = Cascade(max_lost_seconds=0.1)  # Three frames.
    frames = [gone, here, here, gone, gone, gone, here, gone, gone, gone, gone, here, here]
    assert ids_over(tracker, frames) == [[], [], [1], [], [], [], [1], [], [], [], [], [], [2]]


def test_the_first_frame_is_reported_at_once_and_a_blip_never():
    frames = [detections(person(0)), detections(person(0), person(300)), detections(person(0))] * 2
    assert ids_over(Cascade(), frames) == [[1]] * 6


def test_tracks_age_through_empty_frames():
    two, none = detections(person(0), person(200), appearance=[0, 1]), detections()
    assert ids_over(Cascade(), [none, two, none, none, two]) == [[]] * 5
    assert ids_over(Cascade(confirm_hits=1), [none, two, none, none, two]) == [[], [1, 2], [], [], [1, 2]]


@pytest.mark.parametrize("frame_rate", [7, 30])
def test_lost_tracks_are_kept_for_the_same_time_at_any_rate(frame_rate):
    for missed, expected in ((frame_rate, [1]), (frame_rate + 1, [])):
        tracker = Cascade(max_lost_seconds=1)
        tracker.reset(frame_rate)
        frames = [detections(person(0)), *[detections()] * missed, detections(person(0))]
        assert ids_over(tracker, frames)[-1] == expected


def test_embeddings_settle_a_swap_that_overlap_gets_wrong():
    def left_id_after_swap(tracker):
        tracker.update(detections(person(100), person(116), appearance=[0, 1]))
        tracks = tracker.update(detections(person(100), person(116), appearance=[1, 0]))
        return tracks.ids[tracks.boxes[:, 0].argmin()]

    assert left_id_after_swap(Cascade()) == 2
    assert left_id_after_swap(Cascade(embedding_weight=0, overlap_weight=1)) == 1


def test_switching_embeddings_off_keeps_the_cost_limit_meaningful():
    tracker = Cascade(embedding_weight=0, motion_weight=0, overlap_weight=0.5, gate=None, first_limit=0.55)
    assert ids_over(tracker, [detections(person(0)), detections(person(400))]) == [[1], []]


def test_a_look_alike_far_away_is_gated():
    assert ids_over(Cascade(motion_weight=0), [detections(person(0)), detections(person(400))]) == [[1], []]


def test_overlap_carries_a_track_whose_appearance_changes():
    assert ids_over(Cascade(), [detections(person(0), appearance=each) for each in (0, 1, 2)]) == [[1]] * 3


def test_the_embedding_is_a_running_average_of_strong_detections():
    tracker = Cascade(min_score=0.1)
    frames = [
        detections(person(0), appearance=0),
        detections(person(0), appearance=1),
        detections(person(0), appearance=2, scores=0.2),
    ]
    assert ids_over(tracker, frames) == [[1]] * 3
    np.testing.assert_allclose(
        tracker.tracker.table.state["embedding"][0, :3], np.array([0.9, 0.1, 0]) / np.hypot(0.9, 0.1)
    )


def test_classes_never_match():
    frames = [
        detections(person(0), labels=0),
        detections(person(0), labels=1),
        detections(person(0), labels=1),
    ]
    assert ids_over(Cascade(), frames) == [[1], [], [2]]


def test_a_wide_box_is_tracked_unless_the_recipe_is_for_pedestrians():
    frames = [detections([0, 0, 200, 80])] * 2
    assert ids_over(Cascade(), frames) == [[1], [1]]
    assert ids_over(Cascade(max_aspect=1.6), frames) == [[], []]


def test_the_younger_of_a_seen_and_a_lost_duplicate_goes():
    tracker = Cascade(confirm_hits=1)
    one, both = detections(person(0)), detections(person(0), person(1), appearance=[0, 1])
    assert ids_over(tracker, [one, one, both, one]) == [[1], [1], [1, 2], [1]]
    assert tracker.tracker.table.ids.tolist() == [1]


def test_state_levels_off_on_an_endless_video():
    tracker, sizes = Cascade(fill_gaps=5), []
    for frame in range(20_000):
        walkers = range(max(frame // 10 - 2, 0), frame // 10 + 1)
        tracker.update(
            detections(*[person(100 * (n % 16)) for n in walkers], appearance=[n % 8 for n in walkers])
        )
        if frame in (1_999, 19_999):
            sizes.append(len(pickle.dumps(tracker)))
    assert tracker.tracker.latest.ids.max() == 2_000
    assert sizes[1] < 1.1 * sizes[0]


def test_a_bad_setting_states_its_range():
    with pytest.raises(InputError, match="birth_score is 40; it must be between 0 and 1"):
        Cascade(birth_score=40)


boxes = st.tuples(st.integers(0, 60), st.integers(0, 30), st.integers(0, 50), st.integers(0, 90))
rows = st.tuples(boxes, st.floats(0, 1), st.integers(0, 1), st.integers(0, 2))


@given(st.lists(st.lists(rows, max_size=5), max_size=12), st.integers(0, 3))
def test_invariants_on_any_video(video, fill_gaps):
    frames = [
        detections(
            *[[x, y, x + width, y + height] for (x, y, width, height), *_ in frame],
            **{
                name: [row[at] for row in frame]
                for at, name in enumerate(["scores", "labels", "appearance"], 1)
            },
        )
        for frame in video
    ]
    tracker = Cascade(min_score=0.1, fill_gaps=fill_gaps)
    output = [tracks for tracks in [*map(tracker.update, frames), *tracker.flush()] if tracks.frame > 0]
    assert [tracks.frame for tracks in output] == list(range(1, len(video) + 1))
    label_of = {}
    for tracks, given_here in zip(output, frames, strict=True):
        assert (np.diff(tracks.ids, prepend=0) > 0).all()
        assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
        assert fill_gaps or len(tracks) <= len(given_here)
        for track, label in zip(tracks.ids, tracks.labels, strict=True):
            assert label_of.setdefault(track, label) == label
