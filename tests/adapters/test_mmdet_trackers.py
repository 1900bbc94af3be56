"""mmdet's trackers behind ``Tracker`` and ``mottrack track``, against the same classes driven by hand."""

import pickle

import numpy as np
import pytest
import torch
from helpers import mottrack, person, write_rows, write_sequence
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.hub import get_config
from mmengine.structures import InstanceData

from mottrack_plugin import InputError, Streams, Tracker
from mottrack_plugin.config_files import MMDET_RECIPES
from mottrack_plugin.formats.mot_text import read_results


def crowd(length=40):
    """Walkers of two classes in any order, some missed and some weak, and one frame with nobody."""
    rng = np.random.default_rng(0)
    starts, speeds = rng.uniform(50, 400, (8, 2)), rng.uniform(-3, 3, (8, 2))
    frames = []
    for number in range(length):
        corners = starts + number * speeds + rng.normal(0, 1, (8, 2))
        rows = np.column_stack(
            [corners, corners + np.array([40, 100]), rng.uniform(0.2, 1, 8), np.arange(8) % 2]
        )
        frames.append(rng.permutation(rows)[: 0 if number == 20 else 7])
    return frames


def by_hand(config, frames):
    tracker, results = MODELS.build(config), []
    for number, rows in enumerate(torch.tensor(each).float() for each in frames):
        given = InstanceData(bboxes=rows[:, :4], scores=rows[:, 4], labels=rows[:, 5].long())
        sample = DetDataSample(metainfo=dict(frame_id=number), pred_instances=given)
        found = tracker.track(model=None, img=None, data_sample=sample)
        results.append(found[found.instances_id.argsort()].numpy())
    return results


def recipe(name):
    return get_config(f"mmdet::{MMDET_RECIPES[name]}").model.tracker


@pytest.mark.parametrize("name", MMDET_RECIPES)
def test_a_name_gives_the_recipes_tracks_also_after_pickling(name):
    tracker, frames = Tracker(tracker=name), crowd()
    for number, (rows, expected) in enumerate(zip(frames, by_hand(recipe(name), frames), strict=True)):
        tracker = pickle.loads(pickle.dumps(tracker)) if number == 10 else tracker
        # A box without area comes first, so that every index is shifted.
        given = np.vstack([[5, 5, 5, 5, 1, 0], rows])
        tracks = tracker.update(None, given)
        assert tracks.ids.tolist() == (expected.instances_id + 1).tolist()
        np.testing.assert_allclose(tracks.boxes, expected.bboxes, atol=1e-3)
        np.testing.assert_array_equal(tracks.boxes, given[tracks.detection_index, :4])
        assert tracks.labels.tolist() == expected.labels.tolist()
    assert tracker.dropped == len(frames) and len(tracks) > 2


def test_settings_come_from_a_file_a_dict_or_the_command_line(tmp_path):
    # A file's boxes are read best first.
    frames = [rows[np.argsort(-rows[:, 4])] for rows in crowd()]
    lines = [
        f"{number},-1,{x},{y},40,100,{score},{label + 1:.0f}"
        for number, rows in enumerate(frames, 1)
        for x, y, _, _, score, label in rows
    ]
    sequence = write_sequence(tmp_path / "s", length=40, size=(640, 640), images=False, detections=lines)
    changed = recipe("ByteTracker") | dict(obj_score_thrs=dict(high=0.8, low=0.1))
    expected, unchanged = (
        np.concatenate([each.instances_id + 1 for each in by_hand(config, frames)]).tolist()
        for config in (changed, recipe("ByteTracker"))
    )
    assert expected != unchanged
    short = dict(type="mmdet.ByteTracker", obj_score_thrs=dict(high=0.8))
    choices = [
        ["ByteTracker", "--set", "obj_score_thrs.high=0.8"],
        [f"mmdet::{MMDET_RECIPES['ByteTracker']}", "--set", "obj_score_thrs={'high': 0.8}"],
        [write_rows(tmp_path / "whole.py", [f"model = dict(tracker={changed.to_dict()})"])],
        [write_rows(tmp_path / "short.py", [f"tracker = {short}"])],
    ]
    for run, choice in enumerate(choices):
        out = tmp_path / str(run)
        assert mottrack("track", sequence, "--detections", "public", "--out", out, "--tracker", *choice) == 0
        assert read_results(out / "s.txt").ids.tolist() == expected
    tracker = Tracker(tracker=short)
    assert [each for rows in frames for each in tracker.update(None, rows).ids] == expected


def test_times_predictions_and_ended_tracks():
    tracker = Tracker(tracker="ByteTracker", num_frames_retain=2, class_names=["walker"])
    for step in range(3):
        tracks = tracker.update(None, [[*person(100 + 4 * step), 0.9], [*person(400), 0.9]], time=10 + step)
    assert (tracks.time, tracks.names) == (12, ["walker", "walker"])
    foreseen = tracker.predict(time=12.5)
    assert foreseen.boxes.tolist() == [person(110), person(400)]
    assert foreseen.detection_index.tolist() == [-1, -1]

    missed, ended = (tracker.update(None, [[*person(400), 0.9]], time=time).ended for time in (13, 14))
    assert not len(missed)
    assert (ended.ids.tolist(), ended.durations.tolist(), ended.boxes.tolist()) == ([1], [2], [person(108)])
    assert tracker.finish().durations.tolist() == [4] and not len(tracker.finish())


def test_identical_detections_each_get_their_own_index():
    tracks = Tracker(tracker="SORTTracker").update(None, [[*person(100), 0.9]] * 2)
    assert sorted(tracks.detection_index) == [0, 1]


def test_score_range_and_fill_gaps_apply():
    tracker = Tracker(tracker="ByteTracker", score_range=(0, 100), fill_gaps=1)
    frames = [[[*person(100), 90], [*person(400), 20]], [], [[*person(104), 90]]]
    results = [tracker.update(None, rows) for rows in frames][1:] + tracker.flush()
    assert [each.boxes.tolist() for each in results] == [[person(x)] for x in (100, 102, 104)]


def test_each_stream_equals_its_solo_run():
    streams, solo = Streams(tracker="OCSORTTracker"), Tracker(tracker="OCSORTTracker")
    for rows, others in zip(crowd(10), crowd()[::-1], strict=False):
        both = streams.update(dict(a=None, b=None), dict(a=others, b=rows))
        assert both["b"].to_dict() == solo.update(None, rows).to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (dict(tracker="bytetrack"), "nearest name is 'ByteTracker'"),
        (dict(tracker=dict(type="OCSortTracker")), "nearest name is 'OCSORTTracker'"),
        (dict(tracker=dict(type="MotionTraker")), "nearest name is 'MotionTracker'"),
        (dict(tracker=dict(type="ResNet")), "which is no tracker"),
        (dict(tracker="ByteTracker", num_frame_retain=3), "nearest name is 'num_frames_retain'"),
        (dict(tracker="ByteTracker", obj_score_thrs=dict(hihg=1)), "nearest name is 'high'"),
        (dict(tracker="ByteTracker", obj_score_thrs=0.5), "must be a dict"),
        (dict(tracker="SORTTracker", match_iou_thr="half"), "must be a number"),
        (dict(tracker="SORTTracker", reid=dict(num_samples=3)), "set reid=None"),
        (dict(tracker=dict(type="StrongSORTTracker")), "such as fusion or ByteTracker"),
        (dict(tracker=dict(type="QuasiDenseTracker")), "needs a QDTrack config"),
    ],
)
def test_what_cannot_run_is_refused_at_once(arguments, message):
    with pytest.raises(InputError, match=message):
        Tracker(**arguments)


def test_births_are_refused():
    with pytest.raises(InputError, match="leave out the births"):
        Tracker(tracker="ByteTracker").update(None, [[*person(0), 0.9]], births=[person(0)])


@pytest.mark.parametrize(
    ("config", "setting", "nearest"),
    [
        ("relationtrack_demo", "brith_score", "birth_score"),
        ("relationtrack_bytetracker", "init_thr", "init_track_thr"),
    ],
)
def test_mottrack_test_names_the_nearest_setting(config, setting, nearest, tmp_path, capsys):
    options = ["--work-dir", tmp_path, "--cfg-options", f"model.tracker.{setting}=0.3"]
    assert mottrack("test", config, "relationtrack_r18_mot17", *options) == 2
    assert f"nearest name is {nearest!r}" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["ByteTracker", "SORTTracker"])
def test_track_equals_test_behind_relationtrack(name, scenes, tiny_checkpoint, tmp_path):
    config = tmp_path / "mine.py"
    assert mottrack("config", "relationtrack_demo", "--out", config) == 0
    config.write_text(f"{config.read_text()}\nmodel['tracker'] = {recipe(name).to_dict()}\n")
    assert mottrack("test", config, tiny_checkpoint, "--data-root", scenes, "--work-dir", tmp_path) == 0
    model = ["--model", config, "--checkpoint", tiny_checkpoint]
    assert mottrack("track", scenes / "test", *model, "--out", tmp_path) == 0
    tracked, tested = (read_results(folder / "scene-3.txt") for folder in (tmp_path, tmp_path / "results"))
    assert len(tested) > 30 and tracked.ids.tolist() == tested.ids.tolist()
    np.testing.assert_allclose(tracked.boxes, tested.boxes, atol=0.011)
