import csv
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import mottrack, painted, person, write_rows, write_sequence

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.perception.scorers import OWN

FRAMES = range(1, 11)


@pytest.fixture(autouse=True)
def street(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = [f"{n},1,{n},20,20,50,1,1,1" for n in FRAMES]
    return write_sequence(Path("street"), truth, 10, (320, 120), images=False)


def mixed(person="person", car="car"):
    rows = [row for n in FRAMES for row in ([n, n, 20, 20, 50, 0.9, person], [n, 200, 30, 80, 40, 0.9, car])]
    with Path("boxes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["frame", "left", "top", "width", "height", "score", "class"], *rows])
    return ["--detections", "boxes.csv", "--out", "out"]


@pytest.mark.parametrize(("classes", "wanted"), [(("person", "car"), "Pedestrian"), ((3, 1), 3)])
def test_the_people_of_a_mixed_file_can_be_scored(classes, wanted, capsys):
    assert mottrack("track", "street", *mixed(*classes)) == 0
    assert mottrack("eval", "street", "out") == 2
    assert "--classes" in capsys.readouterr().err
    assert mottrack("track", "street", *mixed(*classes), "--classes", wanted) == 0
    assert mottrack("eval", "street", "out") == 0
    assert read_results(Path("out/street.txt")).boxes[:, 0].round().tolist() == list(FRAMES)


def test_kept_classes_take_the_numbers_of_the_sequences_labels(capsys):
    write_rows(Path("street/gt/labels.txt"), ["dog", "person"])
    assert mottrack("track", "street", *mixed()) == 2
    assert "--classes" in capsys.readouterr().err
    assert mottrack("track", "street", *mixed(), "--classes", "person") == 0
    assert set(read_results(Path("out/street.txt")).classes) == {2}


@pytest.mark.parametrize(
    ("classes", "wanted", "cause"),
    [
        (("person", "car"), "cra", "nearest name is 'car'"),
        ((1, 2), "car", "no names"),
        ((1, 2), 5, "no class"),
    ],
)
def test_a_class_that_is_not_there_is_refused(classes, wanted, cause, capsys):
    assert mottrack("track", "street", *mixed(*classes), "--classes", wanted) == 2
    assert cause in capsys.readouterr().err


def test_the_table_has_the_same_boxes_and_names_that_stay_text():
    assert mottrack("track", "street", *mixed("=1+1", 'vélo, "big"'), "--format", "csv", "mot") == 0
    table, rows = pd.read_csv("out/street.csv"), read_results(Path("out/street.txt"))
    assert " ".join(table.columns) == "frame time id class score x1 y1 x2 y2 predicted"
    assert set(table["class"]) == {"'=1+1", 'vélo, "big"'} and table.predicted.dtype == bool
    np.testing.assert_allclose(table[["x1", "y1", "x2", "y2"]], rows.boxes, atol=0.011)
    np.testing.assert_allclose(table.time, (rows.frames - 1) / 30, atol=1e-4)
    assert mottrack("mend", "street", "out/street.csv", "--out", "mended", "--format", "csv") == 0
    assert set(pd.read_csv("mended/street.csv")["class"]) == set(table["class"])


def test_the_overlay_names_the_classes(monkeypatch):
    texts, filmed = set(), write_sequence(Path("filmed"), length=10, size=(320, 120))
    monkeypatch.setattr("cv2.putText", lambda canvas, text, *_: texts.add(text))
    assert mottrack("track", filmed, *mixed(), "--tracker", "motion", "--video") == 0
    assert {each.split()[0] for each in texts} == {"car", "person"}
    texts.clear()
    assert mottrack("track", filmed, *mixed(), "--tracker", "motion", "--video", "--classes", "car") == 0
    assert texts == {"car 1"}


def test_the_zip_for_cvat_counts_images_by_place_and_lists_only_its_classes():
    folder = write_sequence(Path("saved"), length=8, size=(320, 120)) / "img1"
    for number in (1, 2):
        (folder / f"{number:06d}.jpg").unlink()
    write_rows(Path("b.txt"), [f"{n},-1,10,20,30,40,0.9,7" for n in range(3, 9)])
    Path("saved/seqinfo.ini").unlink()
    assert (
        mottrack(
            "track", folder, "--detections", "b.txt", "--tracker", "motion", "--format", "cvat", "--out", "o"
        )
        == 0
    )
    with zipfile.ZipFile(next(Path("o").glob("*.zip"))) as archive:
        assert sorted(archive.namelist()) == ["gt/gt.txt", "gt/labels.txt"]
        assert archive.read("gt/labels.txt") == b"7"
        rows = archive.read("gt/gt.txt").decode().splitlines()
    assert rows == [f"{n},1,10.00,20.00,30.00,40.00,1,1,1" for n in range(1, 7)]


@pytest.mark.parametrize("tracker", ["fusion", "motion"])
def test_one_box_under_three_labels_is_one_object(tracker):
    car, tracker = np.array([100.0, 50, 300, 150]), Tracker(tracker=tracker)
    for n in range(20):
        rows = [[*(car + label), 0.95 if label == 1 or n == 9 else 0.8, label] for label in range(3)]
        tracks = tracker.update(None, rows)
        assert (tracks.ids.tolist(), tracks.labels.tolist()) == ([1], [1])


def test_classes_in_python_are_names_or_labels():
    rows = [[*person(0), 0.9, 0], [*person(99), 0.9, 1], [*person(200), 0.9, 2]]
    tracker = Tracker(class_names=["cat", "traffic light", "dog"], classes=["Traffic_Light", 2])
    assert tracker.update(None, rows).detection_index.tolist() == [1, 2]
    with pytest.raises(InputError, match="class_names"):
        Tracker(classes=["dog"]).update(None, rows)
    with pytest.raises(InputError, match="hf:facebook/detr-resnet-50"):
        Tracker(classes=["dog"]).update(painted(0)[0])


def test_the_shipped_scorer_describes_only_people():
    image, (first, second) = painted(0)
    tracker = Tracker(class_names=["car", "person"])
    assert OWN not in tracker.prepare(image, [[*first, 0]]).features
    assert tracker.prepare(image, [[*first, 0], [*second, 1]]).features[OWN].any(axis=1).tolist() == [
        False,
        True,
    ]
    for n in range(8):
        image, (first, second) = painted(n)
        tracks = tracker.update(image, [[*first, 0], [*second, 1]])
    assert tracks.names == ["car", "person"]
    assert tracker.pipeline.tracker.table.state["has_appearance"].tolist() == [False, True]
