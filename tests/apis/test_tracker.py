import numpy as np
import pytest
from helpers import person, summary, walking

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.formats.images import read_image


def test_two_interleaved_trackers_equal_their_solo_runs():
    solo = Tracker(tracker="motion")
    expected = [summary(solo.update(None, walking(frame))) for frame in range(6)]
    steady, restarted = Tracker(tracker="motion"), Tracker(tracker="motion")
    for frame in range(6):
        if frame == 3:
            restarted.reset()
        assert summary(steady.update(None, walking(frame))) == expected[frame]
        assert summary(restarted.update(None, walking(frame % 3))) == expected[frame % 3]
    assert expected[-1][1] == [1, 2]


def test_unusable_detections_are_dropped_and_counted():
    tracker = Tracker(tracker="motion", image_size=(640, 480))
    rows = [[0, 5, 10, 5, 0.9], [np.nan, 0, 9, 9, 0.9], [*person(700), 0.9], [*person(-20), 0.9]]
    assert tracker.update(None, rows).boxes.tolist() == [person(-20)]
    assert tracker.dropped == 3


def test_gap_filling_states_its_delay():
    tracker = Tracker(tracker="motion", fill_gaps=2)
    output = [tracker.update(None, [] if frame == 2 else walking(frame)) for frame in range(5)]
    assert tracker.delay == 2
    assert [(each.frame, len(each)) for each in output + tracker.flush()] == [
        (-1, 0),
        (0, 0),
        *[(n, 2) for n in range(1, 6)],
    ]


def test_callers_arrays_are_neither_changed_nor_kept():
    tracker, rows = Tracker(tracker="motion"), np.array(walking(0))
    first = tracker.update(None, rows)
    before = summary(first)
    tracker.update(None, walking(1))
    assert rows.tolist() == walking(0) and summary(first) == before


def test_the_models_embeddings_serve_other_detections(scenes, tiny_checkpoint):
    tracker = Tracker("relationtrack_demo", tiny_checkpoint)
    image = read_image(scenes / "test/scene-3/img1/000001.jpg")
    rows = [[20, 40, 220, 120, 0.9, 3], [900, 900, 950, 990, 0.9, 0]]
    for given, expected in ((rows, [3]), ([], []), (rows, [3])):
        assert tracker.update(image, given).labels.tolist() == expected
    with pytest.raises(InputError, match="frame is None"):
        tracker.update(None, rows)


@pytest.mark.parametrize(
    ("frame", "rows", "cause"),
    [
        (None, None, "frame is None"),
        (np.zeros((4, 4), np.uint8), [], r"not uint8 of shape \(4, 4\)"),
        (np.zeros((4, 4, 3)), [], "not float64"),
        (None, [[1, 2, 3, 4]], r"got shape \(1, 4\)"),
        (None, [[1, 2, 3, 4, 0.5, 0.7]], "labels must be whole numbers"),
    ],
)
def test_bad_frames_and_detections(frame, rows, cause):
    with pytest.raises(InputError, match=cause):
        Tracker(tracker="motion").update(frame, rows)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tracker": "sort"}, "one of relationtrack, .*motion"),
        ({"model": "nothing"}, "no such config file"),
        ({"model": "fairmot_mot17"}, "give a checkpoint"),
        ({"checkpoint": "nothing.pth"}, "no such checkpoint"),
        ({"tracker": "motion", "frame_rate": 0}, "frame_rate is 0"),
        ({"tracker": "motion", "fill_gaps": -1}, "fill_gaps is -1"),
        ({"device": "toaster"}, "device 'toaster' is not available"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        Tracker(**options)


def test_a_tracker_from_a_file(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("tracker = dict(type='CascadeTracker', embedding_weight=0, birth_score=0.85)")
    assert len(Tracker(tracker=path).update(None, walking(0))) == 1
    path.write_text("tracker = dict(type='CascadeTracker', birth_scor=0.85)")
    with pytest.raises(
        InputError, match=r"mine\.py: CascadeTracker has no setting 'birth_scor'.*'birth_score'"
    ):
        Tracker(tracker=path)
