import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import mottrack, write_rows, write_sequence

from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.formats.source_names import find_all_sources
from mottrack_plugin.formats.video import writing_video


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with writing_video(Path("clip.mp4"), 30) as write:
        for _ in range(3):
            write(np.zeros((48, 64, 3), np.uint8))


def copies(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("clip.mp4", name)
    return [*map(Path, names)]


def steady(left):
    return [f"{frame},-1,{left},10,20,30,0.9" for frame in (1, 2, 3)]


@pytest.mark.parametrize(
    "names",
    [
        {"cam1/video.mp4": "cam1-video", "cam2/video.mp4": "cam2-video", "cam2/door.mp4": "door"},
        {"mon/cam/v.mp4": "mon-v", "tue/cam/v.mp4": "tue-v"},
        {"a/Video.mp4": "a-Video", "b/video.mp4": "b-video"},
        {"a/caf\u00e9.mp4": "a-caf\u00e9", "b/cafe\u0301.mp4": "b-cafe\u0301"},
        {"v.mp4": "v-mp4", "v.mov": "v-mov"},
        {"V.1.mp4": "V.1", "v.1.mp4": "v.1-2"},
        {"v.mp4": "v", ".old/v.mp4": "old-v"},
        {"a/v.mp4": "a-v-2", "b/v.mp4": "b-v", "a-v.mp4": "a-v"},
    ],
)
def test_namesakes_get_distinct_names_in_any_order(names):
    paths = copies(*names)
    for order in (paths, paths[::-1]):
        assert [each.name for each in find_all_sources(order)] == [names[str(path)] for path in order]


def test_two_cameras_in_one_call_keep_their_own_boxes(capsys):
    paths = copies("cam1/video.mp4", "cam2/video.mp4")
    command = ["track", *paths, "cam2/../cam1/video.mp4", "--tracker", "motion", "--out", "out"]
    write_rows(Path("boxes/video.txt"), steady(0))
    assert mottrack(*command, "--detections", "boxes/video.txt") == 2
    assert "one file cannot serve 2" in capsys.readouterr().err
    assert mottrack(*command, "--detections", "boxes") == 2
    assert "boxes/cam1-video.txt does not exist" in capsys.readouterr().err
    for number in (1, 2):
        write_rows(Path(f"boxes/cam{number}-video.txt"), steady(number))
    assert mottrack(*command, "--detections", "boxes") == mottrack(*command, "--detections", "boxes") == 0
    lefts = {path.stem: read_results(path).boxes[:, 0].tolist() for path in Path("out").glob("*.txt")}
    assert lefts == {"cam1-video": [1, 1, 1], "cam2-video": [2, 2, 2]}


def test_two_cameras_in_two_calls_never_replace_each_other(capsys):
    first, second = copies("cam1/video.mp4", "cam2/video.mp4")
    options = ["--tracker", "motion", "--detections", write_rows(Path("b.txt"), steady(1)), "--out", "out"]
    assert mottrack("track", first, *options) == 0
    assert mottrack("track", second, *options) == 2
    assert mottrack("track", second, *options, "--overwrite") == 0
    assert mottrack("track", first, *options) == 2
    assert capsys.readouterr().err.count("video.txt: was written from another source") == 2


def test_sequences_of_one_name_in_two_datasets():
    for left, subset in enumerate(("train", "val")):
        write_sequence(Path(subset, "street"), images=False, detections=steady(left))
    assert (
        mottrack("track", "train", "val", "--tracker", "motion", "--detections", "public", "--out", "o") == 0
    )
    assert [read_results(Path(f"o/{each}-street.txt")).boxes[0, 0] for each in ("train", "val")] == [0, 1]


def test_one_sources_overlay_never_replaces_another_source(capsys):
    write_sequence(Path("street"))
    Path("link.mp4").symlink_to(copies("street.mp4")[0])
    assert mottrack("track", "street", "link.mp4", "--video", "--overwrite", "--out", ".") == 2
    assert "street.mp4: the result would overwrite this input" in capsys.readouterr().err
