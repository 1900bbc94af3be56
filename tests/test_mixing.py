"""The mixed configs under mmdet's own scripts, from a folder outside the checkout."""

import shutil
import sys
from pathlib import Path

import mmdet
import numpy as np
import pytest
import torch
from helpers import REPOSITORY, mottrack, run_program, write_coco_video, write_rows
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.visualization import TrackLocalVisualizer
from mmengine.structures import InstanceData

from mottrack_plugin.config_files import load_config
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.models.checkpoints import read_checkpoint, write_checkpoint

MMDET_TOOLS = Path(mmdet.__file__).parent / ".mim/tools"
NAME, FRAMES = "MOT17-09-FRCNN", 6
SHORT = """
train_cfg = dict(_delete_=True, type="IterBasedTrainLoop", max_iters=2, val_interval=9)
param_scheduler = val_cfg = val_dataloader = val_evaluator = None
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=2, save_best=None), logger=dict(interval=1))
log_processor = dict(by_epoch=False)
randomness = dict(seed=0)
# Without their warm-up, the stock learning rates diverge.
optim_wrapper = dict(optimizer=dict(lr=1e-6))
_base_.train_dataloader.update(batch_size=2, num_workers=0, persistent_workers=False, pin_memory=False)
_base_.test_dataloader.update(num_workers=0, persistent_workers=False, pin_memory=False)
"""


@pytest.fixture(scope="module")
def data(real_data, tmp_path_factory):
    """The first real frames of a video, where stock configs and ours expect them."""
    root, source = tmp_path_factory.mktemp("mixing"), real_data / "MOT17/train" / NAME
    sequence = root / "data/MOT17/train" / NAME
    (sequence / "img1").mkdir(parents=True)
    for image in sorted(source.glob("img1/*"))[:FRAMES]:
        shutil.copyfile(image, sequence / "img1" / image.name)
    rows = [row.split(",") for row in (source / "gt/gt.txt").read_text().split()]
    write_rows(
        sequence / "gt/gt.txt", [",".join(row) for row in rows if int(row[0]) <= FRAMES and row[7] == "1"]
    )
    write_rows(sequence / "seqinfo.ini", ["[Sequence]", "frameRate=25"])
    for half in ("train", "val"):
        write_coco_video(root / f"data/MOT17/annotations/half-{half}_cocoformat.json", sequence)
    return root


def train(data, name, changes):
    config = write_rows(
        data / f"{name}.py",
        [f"_base_ = {str(REPOSITORY / 'configs/mixing' / name) + '.py'!r}", SHORT, changes],
    )
    log = run_program(data, sys.executable, MMDET_TOOLS / "train.py", config, "--work-dir", name)
    assert "Iter(train) [2/2]" in log and "loss: nan" not in log
    return config, data / name / "iter_2.pth"


def run_test_tracking(data, config, checkpoint):
    script = MMDET_TOOLS / "test_tracking.py"
    return run_program(
        data, sys.executable, script, config, "--checkpoint", checkpoint, "--work-dir", "tested"
    )


def make_confident(checkpoint, *biases):
    """Two steps teach nothing, so raise the scores until there are boxes to track."""
    weights = read_checkpoint(checkpoint)["state_dict"]
    for key, value in weights.items():
        if key.endswith("bias") and any(part in key for part in biases):
            value.fill_(3)
    write_checkpoint({"state_dict": weights}, checkpoint)


def test_a_stock_checkpoint_lacks_only_gcd_and_gives_the_same_boxes():
    stock_cfg, mixed_cfg = (
        load_config("mmdet::retinanet/retinanet_r18_fpn_1x_coco.py"),
        load_config("retinanet_gcd"),
    )
    stock, mixed = (MODELS.build(cfg.model).eval() for cfg in (stock_cfg, mixed_cfg))
    mixed.neck.init_weights()
    missing, unexpected = mixed.load_state_dict(stock.state_dict(), strict=False)
    assert missing and all(key.startswith("neck.gcd.") for key in missing) and not unexpected

    images = torch.randn(1, 3, 96, 128)
    with torch.no_grad():
        torch.testing.assert_close(mixed(images), stock(images), rtol=0, atol=0)
        mixed.neck.gcd.levels[0].detection[-1].bias.fill_(1)
        for shifted, plain in zip(mixed.extract_feat(images), stock.extract_feat(images), strict=True):
            torch.testing.assert_close(shifted, plain + 1)


def test_gcd_in_retinanet(data):
    changes = """
model = dict(backbone=dict(init_cfg=None), test_cfg=dict(nms_pre=20, max_per_img=5))
_base_.train_dataloader.dataset.update(
    data_root="data/MOT17", ann_file="annotations/half-train_cocoformat.json", data_prefix=dict(img="train"),
    metainfo=dict(classes=("pedestrian",)))
_base_.train_dataloader.dataset.pipeline[2].scale = (320, 192)
_base_.test_dataloader.dataset.pipeline[1].scale = (320, 192)
"""
    config, checkpoint = train(data, "retinanet_gcd", changes)
    assert read_checkpoint(checkpoint)["state_dict"]["neck.gcd.levels.0.detection.3.weight"].any()
    make_confident(checkpoint, "retina_cls")
    assert (
        mottrack(
            "track", data / "data/MOT17/train", "--model", config, "--checkpoint", checkpoint, "--out", data
        )
        == 0
    )
    assert len(read_results(data / f"{NAME}.txt")) >= FRAMES


def test_gte_on_yolox(data):
    changes = """
model = dict(detector=dict(test_cfg=dict(nms=dict(iou_threshold=0.01))))
_base_.train_dataloader.dataset.pipeline[2].size = (320, 192)
_base_.test_dataloader.dataset.pipeline[0].transforms[1].scale = (320, 192)
_base_.test_evaluator.out_dir = "joint"
"""
    config, checkpoint = train(data, "yolox_gte", changes)
    make_confident(checkpoint, "conv_cls", "conv_obj")
    assert "HOTA" in run_test_tracking(data, config, checkpoint)
    assert set(read_results(data / f"joint/{NAME}.txt").frames) == {5, 6}


def test_mmdets_bytetracker_behind_relationtrack(data):
    changes = """
load_from = "relationtrack_r18_mot17"
"""
    log = run_test_tracking(data, *train(data, "relationtrack_bytetracker", changes))
    assert float(log.rpartition("HOTA: ")[2].split()[0]) > 50


def test_our_tracker_in_bytetrack_gives_the_tracks_of_mottrack_track(data):
    changes = """
size = dict(deepen_factor=0.33, widen_factor=0.125)
model = dict(
    data_preprocessor=dict(batch_augments=None),
    detector=dict(
        init_cfg=None, backbone=size, neck=dict(in_channels=[32, 64, 128], out_channels=32),
        bbox_head=dict(in_channels=32, feat_channels=32), test_cfg=dict(nms=dict(iou_threshold=0.01))))
custom_hooks = []
del _base_.train_dataloader.dataset.dataset.datasets[1:]
_base_.train_dataloader.dataset.pipeline[5].scale = (320, 192)
_base_.test_dataloader.dataset.pipeline[0].transforms[1].scale = (64, 32)
_base_.test_evaluator.update(outfile_prefix="stock", postprocess_tracklet_cfg=[])
"""
    config, checkpoint = train(data, "bytetrack_blstm", changes)
    make_confident(checkpoint, "conv_cls", "conv_obj")
    assert "HOTA" in run_test_tracking(data, config, checkpoint)

    model = ["--model", config, "--checkpoint", checkpoint]
    assert mottrack("track", data / "data/MOT17/train", *model, "--out", data / "ours") == 0

    ours, theirs = (
        read_results(data / folder / f"{NAME}.txt") for folder in ("ours", "stock/default-tracker")
    )
    assert len(set(ours.frames)) == FRAMES
    assert (ours.frames.tolist(), ours.ids.tolist()) == (theirs.frames.tolist(), theirs.ids.tolist())
    np.testing.assert_allclose(ours.boxes, theirs.boxes, atol=0.02)


def test_mmdets_visualiser_draws_our_tracks():
    sample = DetDataSample(
        metainfo=dict(frame_id=0, frame_rate=30, ori_shape=(90, 90), img_path="unread.jpg")
    )
    boxes = torch.tensor([[20.0, 20, 60, 80]])
    sample.pred_instances = InstanceData(bboxes=boxes, scores=torch.ones(1), labels=torch.zeros(1, dtype=int))
    sample.pred_track_instances = MODELS.build(dict(type="MotionTracker", compensate_camera=False)).track(
        sample
    )
    visualizer = TrackLocalVisualizer()
    visualizer.dataset_meta = dict(classes=["pedestrian"])
    visualizer.add_datasample("frame", np.zeros((90, 90, 3), np.uint8), sample, draw_gt=False)
    assert visualizer.get_image()[70, [20, 40, 60]].any(axis=1).tolist() == [True, False, True]
