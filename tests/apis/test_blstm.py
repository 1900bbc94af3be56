import pickle

import numpy as np
import pytest
import torch
from helpers import write_rows
from mmdet.registry import MODELS
from mmengine.hub import get_config

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.cli import main
from mottrack_plugin.config_files import load_config, starter_weights
from mottrack_plugin.formats.images import list_images, read_image
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.models import CropEncoder, TimmTrunk


def count_calls(monkeypatch, owner):
    calls, forward = [], owner.forward
    monkeypatch.setattr(owner, "forward", lambda self, images: calls.append(1) or forward(self, images))
    return calls


def frame_with(*walkers):
    """Walkers are (left, shirt colour). Returns the image and its detections."""
    image = np.full((360, 640, 3), 110, np.uint8)
    for left, shirt in walkers:
        image[115:160, left + 4 : left + 36], image[160:198, left + 9 : left + 31] = shirt, 30
    return image, [[left, 100, left + 40, 200, 0.9] for left, _ in walkers]


RED, WHITE = (40, 40, 200), (235, 235, 235)


def tracker_with(tmp_path, **settings):
    return Tracker(
        tracker=write_rows(
            tmp_path / "tracker.py", [f"tracker = {dict(type='BilinearLSTMTracker', **settings)}"]
        )
    )


@pytest.mark.parametrize("name", ["blstm", "blstm-mht"])
def test_none_one_and_two_tracks(name):
    tracker = Tracker(tracker=name)
    one, two = [(100, RED)], [(100, RED), (400, WHITE)]
    output = [
        tracker.update(*frame_with(*each)) for each in (one, one, [], [], one, two, two)
    ] + tracker.flush()
    assert tracker.delay == (3 if name == "blstm-mht" else 0)
    assert [tracks.ids.tolist() for tracks in output[tracker.delay :]] == [[1], [1], [], [], [1], [1], [1, 2]]


def test_state_does_not_grow_with_a_tracks_age():
    tracker, sizes = Tracker(tracker="blstm-mht"), set()
    for frame in range(60):
        tracker.update(*frame_with((100 + frame, RED)))
        if frame > 5:
            inner = tracker.pipeline.tracker
            sizes.add(len(pickle.dumps([inner.table, inner.assigner.branches, inner.assigner.histories])))
    assert len(sizes) == 1 and tracker.flush()[-1].ids.tolist() == [1]


def test_online_output_never_depends_on_later_frames():
    def run(count):
        tracker = Tracker(tracker="blstm")
        output = [tracker.update(*frame_with((100 + 9 * n, RED), (200 - 9 * n, WHITE))) for n in range(count)]
        assert tracker.flush() == []
        return [(tracks.frame, tracks.ids.tolist(), tracks.boxes.tolist()) for tracks in output]

    assert run(12)[:6] == run(6)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (dict(extend_seconds=0.07), [1, 1, 0]),
        (dict(extend_seconds=0.07, correct_boxes=False), [1, 1, 0]),
        (dict(extend_seconds=0.07, extend_threshold=1.0), [0, 0, 0]),
        (dict(extend_seconds=0), [0, 0, 0]),
    ],
)
def test_extension_reports_a_missed_walker_for_a_while(settings, expected, tmp_path):
    tracker = tracker_with(tmp_path, **settings)
    for n in range(10):
        tracker.update(*frame_with((100 + 2 * n, RED)))
    memory = tracker.pipeline.tracker.table.state["appearance_memory"][0].copy()
    output = [tracker.update(frame_with((100 + 2 * n, RED))[0], []) for n in range(10, 13)]
    assert [len(tracks) for tracks in output] == expected
    assert all(
        abs(tracks.boxes[0, 0] - left) < 5
        for tracks, left in zip(output, (120, 122), strict=False)
        if len(tracks)
    )
    np.testing.assert_array_equal(tracker.pipeline.tracker.table.state["appearance_memory"][0], memory)


@pytest.mark.parametrize(
    "options",
    [
        {"tracker": "blstm-gte", "precision": "fp32"},
        {"model": "relationtrack_blstm_r18_mot17", "tracker": "relationtrack"},
    ],
)
def test_both_papers_share_one_backbone_pass(options, monkeypatch, caplog):
    tracker = Tracker(**options)
    trunk_calls, crop_calls = count_calls(monkeypatch, TimmTrunk), count_calls(monkeypatch, CropEncoder)
    assert [len(tracker.update(*frame_with((100, RED)))) for _ in range(2)] == [1, 1]
    tracker.update(frame_with((100, RED))[0])
    assert (len(trunk_calls), len(crop_calls), caplog.messages) == (3, 0, [])


def test_with_another_detector_checkpoint_the_tracker_uses_crops_and_says_so(
    tiny_checkpoint, monkeypatch, caplog
):
    tracker = Tracker("relationtrack_demo", tiny_checkpoint, tracker="blstm-gte")
    crop_calls = count_calls(monkeypatch, CropEncoder)
    assert [len(tracker.update(*frame_with((100, RED)))) for _ in range(2)] == [1, 1]
    assert len(crop_calls) == 2
    assert caplog.messages == [
        "the embedding scorer was trained on other detector weights; using crops instead"
    ]


def test_boxes_from_a_stock_mmdet_detector(scenes, tmp_path):
    cfg = get_config("mmdet::yolox/yolox_nano_8xb8-300e_coco.py")
    cfg.model.test_cfg.score_thr = 0.1
    cfg.dump(tmp_path / "yolox.py")
    detector = MODELS.build(cfg.model)
    # Every cell of the coarsest level finds a box of class 3, and no other cell any.
    for level, (objectness, classes) in enumerate(
        zip(detector.bbox_head.multi_level_conv_obj, detector.bbox_head.multi_level_conv_cls, strict=True)
    ):
        objectness.bias.data.fill_(9 if level == 2 else -9)
        classes.bias.data[3] = 9
    torch.save(detector.state_dict(), tmp_path / "yolox.pth")

    image = read_image(list_images(scenes / "val/scene-2/img1")[0])
    tracks = Tracker(tmp_path / "yolox.py", tmp_path / "yolox.pth").update(image)
    assert len(tracks) > 50 and set(tracks.labels) == {3}
    with pytest.raises(InputError, match="has no `tracker`"):
        Tracker(tmp_path / "yolox.py", tmp_path / "yolox.pth", tracker="relationtrack")


@pytest.mark.parametrize("assignment", ["hungarian", "mht"])
def test_track_and_test_agree_on_a_detections_file(assignment, scenes, tmp_path):
    truth = read_sequence(scenes / "train/scene-0").read_ground_truth()
    truth = truth[truth.visibility > 0.5]
    rows = [
        f"{n},-1,{x1},{y1},{x2 - x1},{y2 - y1},0.9"
        for n, (x1, y1, x2, y2) in zip(truth.frames, truth.boxes, strict=True)
    ]
    folder = write_rows(tmp_path / "boxes/scene-0.txt", rows).parent
    tracker_with(tmp_path, assignment=assignment)
    source = [str(scenes / "train/scene-0"), "--split", "val-half", "--detections", str(folder)]
    assert (
        main(
            ["track", *source, "--out", str(tmp_path / "tracked"), "--tracker", str(tmp_path / "tracker.py")]
        )
        == 0
    )

    weights = starter_weights(load_config("blstm_mtp_r18_mot17"))
    options = [f"test_dataloader.dataset.{each}" for each in (f"detections={folder}", "videos=scene-0")]
    arguments = [
        "--data-root",
        str(scenes),
        "--work-dir",
        str(tmp_path),
        "--cfg-options",
        f"model.tracker.assignment={assignment}",
        *options,
    ]
    assert main(["test", "blstm_mtp_r18_mot17", str(weights), *arguments]) == 0
    assert (
        (tmp_path / "tracked/scene-0.txt").read_text() == (tmp_path / "results/scene-0.txt").read_text() != ""
    )
