import numpy as np
import pytest
from helpers import mottrack, write_rows, write_sequence

from mottrack_plugin.datasets.walkers import write_scene
from mottrack_plugin.evaluation.files import score_folder
from mottrack_plugin.formats.mot_text import format_rows, read_results
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.formats.video import Video


def walker(frames, track=1, score=0.9):
    return [f"{n},{track},{10 + 2 * n},20,30,70,{score}" for n in frames]


@pytest.fixture
def street(tmp_path):
    return write_sequence(tmp_path / "data/street-1", length=60, size=(320, 120), images=False)


def write_truth(scene, path, change=lambda rows: None):
    rows = read_sequence(scene).read_ground_truth()
    change(rows)
    return write_rows(path, format_rows(rows.frames, rows.ids, rows.boxes, rows.scores, None).splitlines())


def test_offline_gives_a_track_its_first_weak_frames(street, tmp_path):
    rows = walker(range(1, 9), -1, 0.3) + walker(range(9, 61), -1)
    options = ("--detections", write_rows(tmp_path / "boxes/det.txt", rows), "--set", "birth_score=0.6")
    for name, more in (("online", ()), ("offline", ("--offline",))):
        assert mottrack("track", street, "--out", tmp_path / name, *options, *more) == 0
    online, offline = (read_results(tmp_path / name / "street-1.txt") for name in ("online", "offline"))
    assert online.frames[0] >= 9
    assert offline.frames.tolist() == list(range(1, 61)) and set(offline.ids) == {1}


@pytest.mark.parametrize("tracker", ["fusion", "motion", "blstm-mht", "ByteTracker"])
def test_any_tracker_works_offline_and_draws_its_video(tracker, scenes, tmp_path):
    scene = scenes / "test/scene-3"
    boxes = write_truth(scene, tmp_path / "boxes/det.txt")
    options = ("--detections", boxes, "--tracker", tracker, "--split", "val-half", "--offline", "--video")
    assert mottrack("track", scene, "--out", tmp_path / "out", *options) == 0
    assert score_folder(scene, tmp_path / "out", "val-half")["combined"]["HOTA"] > 90
    assert len(list(Video.open(tmp_path / "out/scene-3.mp4"))) == 29


@pytest.mark.parametrize("options", [(), ("--no-frames",), ("--video",)])
def test_a_folder_of_broken_results_is_mended_and_left_as_it_was(options, scenes, tmp_path, capsys):
    def break_every_track(rows):
        rows.ids[rows.frames > 30] += 100

    given = write_truth(scenes / "test/scene-3", tmp_path / "given/scene-3.txt", break_every_track)
    content = given.read_bytes()
    assert mottrack("mend", scenes / "test", given.parent, "--out", tmp_path / "out", *options) == 0
    before, after = (score_folder(scenes / "test", tmp_path / each)["combined"] for each in ("given", "out"))
    assert before["IDSW"] > 3 and after["IDSW"] == 0
    assert mottrack("mend", scenes / "test", given.parent, "--out", given.parent, "--overwrite") == 2
    assert "input" in capsys.readouterr().err
    assert given.read_bytes() == content and list(given.parent.iterdir()) == [given]


def test_classes_and_an_empty_file_come_through(street, tmp_path):
    rows = [f"{row},3,-1,-1" for row in walker(range(1, 61), 0, -1)]
    for given, classes in ((rows, [3] * 60), ([], [])):
        path = write_rows(tmp_path / "given/mine.txt", given)
        assert mottrack("mend", street, path, "--out", tmp_path / "out", "--overwrite") == 0
        assert read_results(tmp_path / "out/street-1.txt").classes.tolist() == classes


@pytest.mark.parametrize(
    ("name", "rows", "options", "cause"),
    [
        ("street-1", walker(range(1, 70)), (), "frame 61 is outside 1..60"),
        ("street-1", [f"{n},1,900,500,90,200" for n in range(1, 61)], (), "another resolution"),
        ("street-1", walker(range(1, 61)), ("--split", "val-half"), "outside val-half"),
        ("street-1", walker(range(1, 61), -1), (), "id -1"),
        ("street-2", walker(range(1, 61)), (), "named after another video"),
        ("street-1", walker(range(1, 61)), ("--set", "standing_bonos=1"), "'standing_bonus'"),
    ],
)
def test_results_that_do_not_fit_are_refused(name, rows, options, cause, street, tmp_path, capsys):
    given = write_rows(tmp_path / f"given/{name}.txt", rows)
    assert mottrack("mend", street, given, "--out", tmp_path / "out", *options) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*.txt"))


def test_the_frames_show_that_results_are_from_another_video(tmp_path, capsys):
    for seed in (1, 2):
        write_scene(tmp_path / f"scene{seed}", seed, length=120)
    given = write_truth(tmp_path / "scene1", tmp_path / "given/mine.txt")
    assert mottrack("mend", tmp_path / "scene2", given, "--out", tmp_path / "out") == 2
    assert "do not move with what scene2 shows" in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*.txt"))
    assert mottrack("mend", tmp_path / "scene1", given, "--out", tmp_path / "out") == 0
    assert np.array_equal(read_results(tmp_path / "out/scene1.txt").frames, read_results(given).frames)
