import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from clips import write_clip
from helpers import mottrack, run_program, texture, write_rows, write_sequence
from servers import NumberReader

from mottrack_plugin.apis.ranks import Rank
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.source_names import find_all_sources


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("videos").mkdir()
    for name, length in (("a.mp4", 20), ("b.MKV", 10), ("c.mp4", 8)):
        write_clip(Path("videos", name), length)
        write_rows(Path("boxes", name).with_suffix(".txt"), [f"{n},-1,9,9,20,30,0.9" for n in range(1, 9)])
    write_rows(Path("videos/notes.txt"), ["three clips"])


@pytest.fixture
def detector(monkeypatch):
    monkeypatch.setattr("mottrack_plugin.apis.setup.load_detector", lambda *_: reader)
    return (reader := NumberReader())


def results():
    return sorted(path.stem for path in Path("out").glob("*.txt"))


def test_a_bad_file_stops_no_other_and_resume_does_only_what_is_left(detector, capsys):
    good = Path("videos/b.MKV").read_bytes()
    Path("videos/b.MKV").write_bytes(b"not a video")
    assert mottrack("track", "videos", "lost.mp4", "--out", "out") == 2
    said = capsys.readouterr().err
    assert results() == ["a", "c"] and "2 of 4 sources failed" in said and "lost.mp4: no such" in said
    assert "c (2 of 2, " in said and "frames/s" in said and " left" in said
    Path("videos/b.MKV").write_bytes(good)
    detector.seen.clear()
    assert mottrack("track", "videos", "--out", "out", "--resume") == 0
    assert results() == ["a", "b", "c"] and detector.seen == list(range(1, 11))
    assert mottrack("track", "videos/c.mp4", "--out", "out", "--resume", "--format", "mot", "csv") == 0
    assert Path("out/c.csv").exists()


@pytest.mark.parametrize("options", [(), ("--offline",)])
def test_the_frames_between_detections_are_reported_as_predicted(options, detector):
    assert (
        mottrack("track", "videos/a.mp4", "--out", "out", "--detect-every", 3, "--format", "csv", *options)
        == 0
    )
    table = pd.read_csv("out/a.csv")
    assert detector.seen == table.frame[~table.predicted].tolist() == list(range(1, 21, 3))
    assert table.frame.tolist() == list(range(1, 21)) and set(table.id) == {1}


def test_processes_share_videos_by_their_lengths():
    sources = find_all_sources(["videos"])
    assert [[each.name for each in Rank(n, 2).share(sources)] for n in (0, 1)] == [["a"], ["b", "c"]]


def test_torchrun_tracks_each_video_once_and_reports_a_bad_one(tmp_path):
    write_clip(Path("videos/d.mp4"), 30)
    write_rows(Path("boxes/d.txt"), ["1,-1,nine,9,20,30,0.9"] * 2)
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    options = ["--detections", "boxes", "--tracker", "motion", "--out", "out"]
    command = [sys.executable, *launch, "-m", "mottrack_plugin", "track", "videos", *options]
    said = run_program(tmp_path, *command, status=1)
    assert results() == ["a", "b", "c"] and [said.count(f"out/{name}.txt") for name in "abc"] == [1] * 3
    assert "boxes/d.txt" in said


@pytest.mark.parametrize("stride", [3, 7])
def test_predicted_boxes_keep_up_with_a_panning_camera(stride, monkeypatch):
    scene, lefts = texture(0), 6 * np.arange(30)
    folder = write_sequence(Path("pan"), length=30, size=(640, 360)) / "img1"
    for number, left in enumerate(lefts, start=1):
        cv2.imwrite(str(folder / f"{number:06d}.jpg"), scene[:360, left : left + 640])
    write_rows(Path("pan.txt"), [f"{n},-1,{400 - left},100,60,120,0.9" for n, left in enumerate(lefts, 1)])
    read = []
    monkeypatch.setattr(
        "mottrack_plugin.formats.image_frames.read_image", lambda path: read.append(path) or read_image(path)
    )
    options = ("--detections", "pan.txt", "--tracker", "motion", "--detect-every", stride, "--format", "csv")
    assert mottrack("track", "pan", *options, "--out", "out") == 0
    table = pd.read_csv("out/pan.csv")
    assert len(read) < 15 and table.id.tolist() == [1] * 30
    # The camera's speed is known from its second measurement on.
    np.testing.assert_allclose(table.x1[3:], 400 - lefts[3:], atol=1)
