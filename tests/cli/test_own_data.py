import json

import numpy as np
import pytest
from helpers import mottrack, train_tiny, write_coco_video, write_cvat_export, write_rows, write_sequence

from mottrack_plugin import InputError
from mottrack_plugin.evaluation.files import score_folder
from mottrack_plugin.formats.finding import find_sequences
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.visualization.overlay import id_color


def export_with(folder, names, frames):
    write_rows(folder / "gt/gt.txt", [f"{frame},1,1,1,5,5,1,1,1" for frame in frames])
    for name in names:
        write_rows(folder / "img1" / name, [])
    return read_sequence(folder)


@pytest.mark.parametrize(
    ("names", "frame", "image"),
    [
        (["frame_000000.png", "frame_000001.png"], 1, "frame_000000.png"),
        (["000060.jpg", "000061.jpg"], 60, "000060.jpg"),
        (["0.jpg", "1.jpg"], 2, "1.jpg"),
        (["000000.jpg", "000001.jpg"], 0, "000000.jpg"),
        (["frame_000000.png", "frame_000001.png"], 0, "frame_000000.png"),
        (["1.jpg", "2.jpg", "10.jpg"], 2, "2.jpg"),
        (["img1.png", "img2.png"], 2, "img2.png"),
    ],
)
def test_rows_line_up_with_images(names, frame, image, tmp_path):
    sequence = export_with(tmp_path, names, [frame])
    assert sequence.images[sequence.read_ground_truth().frames[0]].name == image


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["000060.jpg", "000061.jpg"], "has frame 1, but no image"),
        (["0.jpg", "1.jpg"], "frame 1 could be 0.jpg or 1.jpg"),
        (["000002.jpg", "cover.jpg"], "cover.jpg is not named like 000002.jpg"),
        ([f"img{n}.png" for n in range(1, 13)], "frame 2 is img2.png in natural order, but img10.png"),
        (["a.png", "B.png"], "frame 1 is a.png in natural order, but B.png"),
    ],
)
def test_an_ambiguous_folder_is_refused(names, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        export_with(tmp_path, names, [1]).read_ground_truth()


def test_frames_from_zero_follow_the_images_names(tmp_path):
    sequence = export_with(tmp_path, ["0.jpg", "10.jpg", "20.jpg"], [0, 20])
    path = sequence.ground_truth_path
    for rows in (sequence.read_ground_truth(), sequence.read_detections(path), sequence.read_results(path)):
        assert [sequence.images[frame].name for frame in rows.frames] == ["0.jpg", "20.jpg"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "line 1: frame 0 is outside .* add 1 to every frame number"),
        (["1.jpg", "2.jpg", "3.jpg"], "line 1: frame 0 is outside .* add 1 to every frame number"),
        (["0.jpg", "1.jpg"], "line 2: no image is named after frame 2"),
    ],
)
def test_frames_from_zero_that_the_images_do_not_settle_are_refused(names, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        export_with(tmp_path, names, [0, 2]).read_ground_truth()


def test_inspect_and_eval_both_count_a_row_with_a_fraction_for_its_flag(tmp_path, capsys):
    rows = [f"{frame},1,30,20,20,20,0.9,1,1" for frame in (1, 2, 3)]
    root = write_sequence(tmp_path / "a", rows)
    assert mottrack("inspect", root) == 0
    printed = capsys.readouterr().out
    assert "3 boxes of 1 identities" in printed and "not scored" not in printed
    assert score_folder(root, write_rows(tmp_path / "a.txt", rows))["combined"]["MOTA"] == 100


@pytest.mark.parametrize(
    ("ending", "cause"), [("0,1,1", "column 7 is 0 in all"), ("1,3,1", "none has class 1")]
)
def test_inspect_refuses_labels_that_all_count_for_nothing(ending, cause, tmp_path, capsys):
    assert mottrack("inspect", write_sequence(tmp_path / "a", [f"1,1,1,1,5,5,{ending}"])) == 2
    assert cause in capsys.readouterr().err


def test_inspect_doubts_labels_that_keep_to_the_top_left(tmp_path, capsys):
    assert mottrack("inspect", write_sequence(tmp_path / "a", ["1,1,22,14,10,10"])) == 0
    assert "top left 32x24; are they from a smaller resolution?" in capsys.readouterr().out


def test_two_classes_are_learnt_tracked_and_scored_from_coco_video(scenes, tiny_checkpoint, tmp_path):
    export = write_cvat_export(tmp_path / "train/pets", scenes / "train/scene-0")
    labels = write_coco_video(tmp_path / "annotations/train.json", export, ("cat", "dog"))
    options = {"load_from": str(tiny_checkpoint), "train_dataloader.dataset.subset": "annotations/train.json"}
    train_tiny(tmp_path, tmp_path / "run", 400, options)
    model = ["relationtrack_demo", tmp_path / "run/iter_400.pth"]
    assert (
        mottrack("track", labels, "--out", tmp_path / "a", "--model", model[0], "--checkpoint", model[1]) == 0
    )
    subset = "test_dataloader.dataset.subset=annotations/train.json"
    assert (
        mottrack("test", *model, "--data-root", tmp_path, "--work-dir", tmp_path, "--cfg-options", subset)
        == 0
    )

    assert (tmp_path / "a/pets.txt").read_text() == (tmp_path / "results/pets.txt").read_text()
    summary = score_folder(labels, tmp_path / "a")
    assert summary == score_folder(export, tmp_path / "a")
    assert list(summary["classes"]) == ["cat", "dog"]
    assert all(each["Recall"] > 60 and each["Precision"] > 75 for each in summary["classes"].values())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content.pop("videos"), "lacks the key or id 'videos'"),
        (lambda content: content["images"][0].update(frame_id=10**9), "frame_id is 1000000000"),
        (lambda content: content["categories"].append(dict(id=2, name="pedestrian")), "a name of its own"),
        (lambda content: content["images"][0].update(frame_id=1), "repeats"),
        (lambda content: content["annotations"][0].update(bbox=[1, 2]), "not a COCO-video file"),
        (
            lambda content: content["annotations"][1].update(instance_id=1),
            "annotation 2: id 1 appears a second",
        ),
    ],
)
def test_a_bad_coco_video_file_names_the_cause(spoil, cause, scenes, tmp_path):
    path = write_coco_video(tmp_path / "a.json", scenes / "val/scene-2", length=2)
    spoil(content := json.loads(path.read_text()))
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=rf"a\.json.*{cause}"):
        find_sequences(path)


def test_a_videos_name_cannot_leave_the_output_folder(scenes, tmp_path):
    path = write_coco_video(tmp_path / "a.json", scenes / "val/scene-2", length=2)
    path.write_text(path.read_text().replace('"name": "scene-2"', '"name": "../../up/scene"'))
    assert find_sequences(path)[0].name == "up_scene"


def test_inspect_lists_doubts_and_draws_the_boxes_where_they_are(tmp_path, capsys, monkeypatch):
    rows = ["1,1,100,100,50,80,1,1,1", "1,2,900,1,5,5,1,1,1", "1,3,1,1,0,5,1,1,1", "3,4,1,1,5,5,1,2,1"]
    monkeypatch.chdir(write_sequence(tmp_path / "a", rows, size=(636, 380)))
    before = sorted(tmp_path.rglob("*"))
    assert mottrack("inspect", ".") == 0 and sorted(tmp_path.rglob("*")) == before
    printed = capsys.readouterr().out
    for finding in (
        "3 boxes of 3 identities",
        "wholly outside",
        "no width",
        "labels.txt",
        "1 frames have no box",
    ):
        assert finding in printed
    assert mottrack("inspect", ".", "--out", tmp_path / "sheet.png") == 0
    np.testing.assert_array_equal(read_image(tmp_path / "sheet.png")[140, [100, 150]], [id_color(1)] * 2)


def test_inspect_names_every_unusable_sequence(scenes, tmp_path, capsys):
    for name in "abcd":
        write_cvat_export(tmp_path / "data" / name, scenes / "val/scene-2", length=2)
    (tmp_path / "data/a/img1/frame_000001.PNG").write_text("broken")
    write_rows(tmp_path / "data/b/gt/gt.txt", ["1,1,1,1,five,5"])
    write_rows(tmp_path / "data/d/gt/labels.txt", ["dog", "cat"])
    assert mottrack("inspect", tmp_path / "data", "--out", tmp_path / "sheet.jpg") == 2
    printed = capsys.readouterr().err
    for cause in (
        "frame_000001.PNG: not a readable image",
        "line 1: 'five'",
        "c has cat, dog, but d has dog, cat",
    ):
        assert cause in printed
