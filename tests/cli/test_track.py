import cv2
import numpy as np
import pytest
from helpers import mottrack, write_rows, write_sequence

from mottrack_plugin.evaluation.files import score_folder
from mottrack_plugin.formats.images import list_images, read_image
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.formats.video import Video, writing_video
from mottrack_plugin.structures.boxes import pairwise_iou

STEADY = [f"{frame},-1,10,10,20,30,0.9" for frame in range(1, 7)]


@pytest.fixture
def tiny_model(tiny_checkpoint):
    return ["--model", "relationtrack_demo", "--checkpoint", tiny_checkpoint]


@pytest.mark.parametrize("fill_gaps", [0, 4])
def test_track_and_test_write_the_same_file(fill_gaps, scenes, tiny_checkpoint, tiny_model, tmp_path):
    notes = [write_rows(tmp_path / run / "notes.txt", ["mine"]) for run in ("tracked", "results")]
    assert (
        mottrack(
            "track",
            scenes / "test",
            "--out",
            tmp_path / "tracked",
            "--split",
            "val-half",
            "--fill-gaps",
            fill_gaps,
            *tiny_model,
        )
        == 0
    )
    options = [
        "--cfg-options",
        "test_dataloader.dataset.split=val-half",
        f"model.tracker.fill_gaps={fill_gaps}",
    ]
    assert (
        mottrack(
            "test",
            "relationtrack_demo",
            tiny_checkpoint,
            "--data-root",
            scenes,
            "--work-dir",
            tmp_path,
            *options,
        )
        == 0
    )

    assert (tmp_path / "tracked/scene-3.txt").read_text() == (tmp_path / "results/scene-3.txt").read_text()
    assert read_results(tmp_path / "tracked/scene-3.txt").frames[[0, -1]].tolist() == [32, 60]
    hota = score_folder(scenes / "test", tmp_path / "tracked", "val-half")["combined"]["HOTA"]
    assert f"HOTA: {hota:.4f}" in next(tmp_path.glob("*/*.log")).read_text()
    assert [path.read_text() for path in notes] == ["mine\n"] * 2


@pytest.mark.parametrize(
    ("size", "zoom", "video_size"), [((640, 320), 5 / 3, (640, 320)), ((361, 641), 2, (362, 642))]
)
def test_boxes_and_video_are_in_source_pixels(size, zoom, video_size, scenes, tiny_model, tmp_path):
    scene, frames = scenes / "train/scene-0", tmp_path / "my frames é"
    frames.mkdir()
    for path in list_images(scene / "img1")[:3]:
        image = cv2.warpAffine(read_image(path), np.eye(2, 3) * zoom, size, borderValue=(128, 128, 128))
        cv2.imencode(".png", image)[1].tofile(frames / f"{path.stem}.png")
    assert mottrack("track", frames, "--out", tmp_path, "--video", *tiny_model) == 0

    found = read_results(tmp_path / "my frames é.txt").at(1).boxes
    truth = read_sequence(scene).read_ground_truth().at(1).boxes * zoom
    assert np.median(pairwise_iou(found, truth).max(axis=1)) > 0.6
    assert [frame.shape[1::-1] for frame in Video.open(tmp_path / "my frames é.mp4")] == [video_size] * 3


def test_a_black_clip_gives_an_empty_file(tmp_path):
    with writing_video(tmp_path / "black.mp4", 30) as write:
        for _ in range(3):
            write(np.zeros((90, 160, 3), np.uint8))
    assert mottrack("track", tmp_path / "black.mp4", "--out", tmp_path / "out") == 0
    assert (tmp_path / "out/black.txt").read_text() == ""


def test_mot17s_copies_are_tracked_once_unless_detections_are_public(tmp_path):
    names = [f"MOT17-02-{copy}" for copy in ("DPM", "FRCNN", "SDP")]
    for name in names:
        write_sequence(tmp_path / "train" / name, length=6, images=False, detections=STEADY)
    write_rows(tmp_path / "own/MOT17-02.txt", STEADY)
    for detections, out, expected in (("public", "a", names), (tmp_path / "own", "b", names[1:2])):
        assert (
            mottrack(
                "track",
                tmp_path / "train",
                "--out",
                tmp_path / out,
                "--tracker",
                "motion",
                "--detections",
                detections,
            )
            == 0
        )
        assert sorted(path.stem for path in (tmp_path / out).glob("[!.]*")) == expected


def test_bad_boxes_are_counted_and_a_rerun_replaces_the_file(tmp_path, capsys):
    rows = [*STEADY, "1,-1,10.1,10,20,30,0.9", "2,-1,5,5,9,0,0.9", "3,-1,nan,5,9,9,0.9", "3,-1,70,5,9,9,0.9"]
    sequence = write_sequence(tmp_path / "a", length=6, detections=rows)
    command = ["track", sequence, "--out", tmp_path / "out", "--tracker", "motion", "--detections", "public"]
    assert mottrack(*command) == 0
    assert "dropped 3 detections" in capsys.readouterr().err
    assert len(read_results(tmp_path / "out/a.txt")) == 6
    assert mottrack(*command, "--split", "val-half") == 0
    assert (tmp_path / "out/a.txt").read_text().split() == [
        f"{n},1,10.00,10.00,20.00,30.00,0.9000,-1,-1,-1" for n in (5, 6)
    ]


def test_classes_pass_from_detections_to_results(tmp_path):
    sequence = write_sequence(
        tmp_path / "a", detections=[f"1,-1,{10 * kind},10,20,30,0.9,{kind},-1,-1" for kind in (1, 2)]
    )
    assert (
        mottrack("track", sequence, "--out", tmp_path, "--tracker", "motion", "--detections", "public") == 0
    )
    assert read_results(tmp_path / "a.txt").classes.tolist() == [1, 2]


def test_bad_input_is_one_line_and_status_2(tmp_path, capsys):
    sequence = write_sequence(tmp_path / "a", length=3, detections=STEADY)
    assert (
        mottrack(
            "track", sequence, "--out", tmp_path / "out", "--tracker", "motion", "--detections", "public"
        )
        == 2
    )
    assert (
        capsys.readouterr().err
        == f"mottrack track: error: {sequence}/det/det.txt, line 4: frame 4 is outside 1..3\n"
    )


def test_inputs_are_never_overwritten(tmp_path, capsys):
    with writing_video(tmp_path / "clip.mp4", 30) as write:
        write(np.zeros((48, 64, 3), np.uint8))
    write_rows(tmp_path / "clip.txt", STEADY[:1])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for option in (["--video"], ["--detections", tmp_path]):
        assert (
            mottrack("track", tmp_path / "clip.mp4", "--out", tmp_path, "--tracker", "motion", *option) == 2
        )
        assert "would overwrite this input" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
