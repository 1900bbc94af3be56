"""What ``Tracks`` tell an application: rows, names, times, and who has gone."""

import json
from collections import Counter

import numpy as np
import pytest
from helpers import person, walking
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin import InputError, Tracker

DELAYS = [{}, {"assignment": "mht"}, {"fill_gaps": 2}, {"assignment": "mht", "fill_gaps": 2}]
CASCADE = dict(type="CascadeTracker", embedding_weight=0, overlap_weight=1, first_limit=0.7)


def settled(tracker, output):
    return [tracks for tracks in [*output, *tracker.flush()] if tracks.frame > 0]


@pytest.mark.parametrize("settings", DELAYS)
def test_the_index_is_the_row_as_it_was_given(settings):
    tracker, random = Tracker(tracker="motion", image_size=(640, 480), **settings), np.random.default_rng(0)
    unused = [[np.nan, 0, 9, 9, 0.9], [5, 5, 5, 9, 0.9], [*person(900), 0.9], [*person(250), 0.01]]
    given_rows = [random.permutation(walking(n)[: 1 if n == 5 else 2] + unused) for n in range(9)]
    output = settled(tracker, [tracker.update(None, rows) for rows in given_rows])
    for n, (tracks, rows) in enumerate(zip(output, given_rows, strict=True)):
        taken = [rows[row].tolist() for row in tracks.detection_index if row >= 0]
        assert sorted(taken) == walking(n)[: 1 if n == 5 else 2]
        is_taken = tracks.detection_index >= 0
        np.testing.assert_allclose(tracks.boxes[is_taken], np.array(taken)[:, :4], atol=2)
        assert (~is_taken).sum() == (n == 5 and "fill_gaps" in settings)
        assert tracks.time == pytest.approx(n / 30)


def test_a_track_behind_another_has_no_row():
    tracker, wall = Tracker(tracker="motion"), [100, 50, 300, 300, 0.9]
    for n in range(20):
        tracker.update(None, [[*person(100 + 2 * n), 0.9], wall])
    tracks = tracker.update(None, [wall])
    assert (tracks.detection_index.tolist(), tracks.to_dict()["predicted"]) == ([-1, 0], [True, False])


@pytest.mark.parametrize(
    ("class_names", "expected"),
    [
        (None, ["0", "2"]),
        (["cat", "dog", "owl"], ["cat", "owl"]),
        (np.array(["cat", "dog"]), ["cat", "2"]),
        ({2: "owl"}, ["0", "owl"]),
        ({"0": "cat", "2": "owl"}, ["cat", "owl"]),
    ],
)
def test_names(class_names, expected):
    tracker = Tracker(tracker="motion", class_names=class_names)
    assert tracker.update(None, [[*person(0), 0.9, 0], [*person(200), 0.9, 2]]).names == expected
    assert tracker.predict().names == tracker.finish().names == expected


def test_to_dict_is_plain_columns():
    tracker = Tracker(tracker="motion", class_names=["cat"])
    columns = tracker.update(None, [[1, 2, 30, 40, 0.75]], time=np.float32(2.5)).to_dict()
    expected = {"frame": 1, "time": 2.5, "id": 1, "class": "cat", "score": 0.75}
    expected |= {"x1": 1, "y1": 2, "x2": 30, "y2": 40, "predicted": False}
    assert json.loads(json.dumps(columns)) == {name: [value] for name, value in expected.items()}
    assert list(columns) == list(expected)
    assert tracker.update(None, []).to_dict() == {name: [] for name in expected}


@pytest.mark.parametrize("settings", DELAYS)
def test_dwell_times_need_no_bookkeeping(settings):
    tracker = Tracker(tracker="motion", frame_rate=10, max_lost_seconds=1, class_names=["cat"], **settings)
    output = settled(tracker, [tracker.update(None, walking(n)[: 2 if n <= 20 else 1]) for n in range(50)])
    (tracks,) = [each for each in output if len(each.ended)]
    gone, rest = tracks.ended, tracker.finish()
    assert (gone.ids.tolist(), gone.names, gone.boxes.tolist()) == ([2], ["cat"], [person(440)])
    assert (tracks.time, *gone.durations, *rest.durations) == pytest.approx((3.1, 2, 4.9))
    assert rest.ids.tolist() == [1] and not len(tracker.finish())


def test_a_track_that_was_never_reported_is_not_counted():
    tracker = Tracker(tracker="motion", max_aspect=1.6)
    assert tracker.update(None, [[0, 0, 200, 80, 0.9], [*person(300), 0.9]]).ids.tolist() == [2]
    assert tracker.finish().ids.tolist() == [2]


@pytest.mark.parametrize("settings", DELAYS[1:])
def test_finish_waits_for_the_frames_that_are_held_back(settings):
    tracker = Tracker(tracker="motion", **settings)
    tracker.update(None, walking(0))
    with pytest.raises(InputError, match=r"call flush\(\) before finish\(\)"):
        tracker.finish()
    assert tracker.flush()[0].ids.tolist() == tracker.finish().ids.tolist() == [1, 2]


# Each frame has its distance in time from the last, and the walkers seen, or None for ``predict``.
intervals = st.sampled_from([1e-3, 1 / 30, 1 / 30, 0.1, 0.4, 3600]) | st.floats(1e-4, 2)
videos = st.lists(st.tuples(intervals, st.none() | st.sets(st.integers(0, 4))), max_size=25)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "config", [dict(type="MotionTracker", match_across_classes=each) for each in (True, False)] + [CASCADE]
)
@given(videos, st.sampled_from(DELAYS), st.sampled_from([-5, 0, 1.7e9]), st.integers(0, 10**6))
def test_invariants_at_any_times(config, video, settings, start, seed):
    tracker, random = Tracker(tracker=config, max_lost_seconds=0.3, **settings), np.random.default_rng(seed)
    times, output, given_rows = start + np.cumsum([each for each, _ in video]), [], []
    for time, (_, seen) in zip(times, video, strict=True):
        rows = [
            [*(person(25 * n) + random.normal(0, 3, 4)), random.uniform(0.5, 1), n % 2] for n in seen or ()
        ]
        output.append(tracker.predict(time=time) if seen is None else tracker.update(None, rows, time=time))
        given_rows.append(rows)
    output, reported, ended = settled(tracker, output), set(), Counter()
    assert [(each.frame, each.time) for each in output] == list(enumerate(times, 1))
    for tracks, rows in zip(output, given_rows, strict=True):
        ended.update(tracks.ended.ids.tolist())
        reported.update(tracks.ids.tolist())
        assert not ended.keys() & set(tracks.ids) and (np.diff(tracks.ids, prepend=0) > 0).all()
        assert np.isfinite(tracks.boxes).all() and (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
        assert (tracks.ended.durations >= 0).all() and (tracks.ended.last_times <= tracks.time).all()
        taken = tracks[tracks.detection_index >= 0]
        assert [rows[row][4] for row in taken.detection_index] == taken.scores.tolist()
        # A track that may cross classes has the label that it had most, and not always its detection's.
        if not config.get("match_across_classes"):
            assert [rows[row][5] for row in taken.detection_index] == taken.labels.tolist()
        assert len(set(taken.detection_index)) == len(taken)
    ended.update(tracker.finish().ids.tolist())
    assert ended == dict.fromkeys(reported, 1)
