"""Each recipe, on a tiny dataset of its own layout and with its images made small."""

import json

import cv2
import numpy as np
import pytest
from helpers import write_rows, write_sequence
from mmdet.registry import DATASETS
from PIL import Image

from mottrack_plugin import InputError
from mottrack_plugin.apis.running import prepare_config, run_test, run_training
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.models.checkpoints import write_checkpoint

GT = [f"{frame},{track},{30 * track - 40},5,20,30,1,1,1" for frame in (1, 2) for track in (1, 2)]
PLAIN = [dict(type=name) for name in ("LoadFrame", "LoadIdentityAnnotations", "PackIdentityInputs")]
MIX = ("mot17", "caltech", "citypersons", "cuhksysu", "prw", "eth")


def write_benchmark(root, names):
    for subset in ("train", "val", "test"):
        for copy, name in enumerate(names):
            public = [f"{frame},-1,0,0,64,48,1" for frame in (1, 2)] * copy
            write_sequence(root / subset / name, None if subset == "test" else GT, 2, detections=public)


def write_crowdhuman(root):
    people = [dict(tag="person", fbox=[5, 6, 20, 30], extra={}), dict(tag="person", fbox=[30, 6, 20, 30])]
    people += [dict(tag="mask", fbox=[0, 0, 9, 9], extra=dict(ignore=1))]
    (root / "Images").mkdir(parents=True)
    for subset in ("train", "val"):
        (tags := Image.Exif())[0x0112] = 6  # Rotated by a quarter turn.
        Image.new("RGB", (64, 48)).save(root / f"Images/1,{subset}.jpg", exif=tags)
        write_rows(root / f"annotation_{subset}.odgt", [json.dumps(dict(ID=f"1,{subset}", gtboxes=people))])


def write_mix(root):
    for name in MIX:
        write_rows(root / f"{name}.train", [f"images/{name}/images/1.jpg"])
        (root / f"images/{name}/images").mkdir(parents=True)
        cv2.imwrite(str(root / f"images/{name}/images/1.jpg"), np.zeros((48, 64, 3), np.uint8))
        rows = ["0 900 0.25 0.5 0.25 0.5", "0 -1 0.75 0.5 0.25 0.5"] * 2
        write_rows(root / f"images/{name}/labels_with_ids/1.txt", rows)


def small(name, root):
    cfg = prepare_config(f"relationtrack_{name}", root / "run", root, {"experiment_name": name})
    cfg.model.detector.backbone.pretrained = False
    cfg.model.detector.test_cfg.update(score_thr=0.0, max_per_img=5)
    cfg.model.tracker.update(min_score=0, strong_score=0, birth_score=0, min_area=0, max_aspect=None)
    cfg.train_dataloader.update(batch_size=2, num_workers=0)
    cfg.train_dataloader.dataset.pipeline[2].size = (64, 64)
    for loader in filter(None, (cfg.val_dataloader, cfg.test_dataloader)):
        loader.dataset.pipeline[0].transforms[1].scale = (64, 64)
    cfg.train_cfg.update(max_epochs=2, val_interval=2)
    cfg.default_hooks.checkpoint.update(interval=2, save_optimizer=False)
    return cfg


def train(cfg, identities):
    runner = run_training(cfg)
    assert (
        np.isfinite(losses := runner.message_hub.get_scalar("train/loss").data[0]).all() and len(losses) > 1
    )
    assert runner.model.reid_head.loss_identity.num_identities == identities
    return runner


@pytest.mark.parametrize(
    ("recipe", "names", "tracked"),
    [
        ("mot17_full", ["MOT17-01-DPM", "MOT17-01-FRCNN"], ["MOT17-01-FRCNN"]),
        ("mot17_public", ["MOT17-01-DPM", "MOT17-01-FRCNN"], ["MOT17-01-DPM", "MOT17-01-FRCNN"]),
        ("mot16", ["MOT16-01"], ["MOT16-01"]),
        ("mot20", ["MOT20-04"], ["MOT20-04"]),
        ("dancetrack", ["dancetrack0003"], ["dancetrack0003"]),
    ],
)
def test_benchmark_recipes_train_and_track_a_split_without_gt(recipe, names, tracked, tmp_path):
    write_benchmark(tmp_path, names)
    weights = train(small(recipe, tmp_path), identities=2).model.state_dict()
    # Boxes far larger than the image.
    weights["detector.bbox_head.size.output.bias"].fill_(30)
    write_checkpoint({"state_dict": weights}, tmp_path / "large.pth")
    assert run_test(small(recipe, tmp_path), tmp_path / "large.pth") == {}

    results = {path.stem: read_results(path) for path in sorted(tmp_path.glob("run/results/*"))}
    assert list(results) == tracked
    last = results[tracked[-1]]
    assert (last.boxes.min() == 0) == (recipe == "mot20")
    if recipe == "mot17_public":
        assert (len(results[tracked[0]]), len(last.at(1))) == (0, 1)


def test_mot20_trains_on_clipped_boxes(tmp_path):
    write_benchmark(tmp_path, ["a"])
    for recipe, leftmost in (("mot17_full", -10), ("mot20", 0)):
        settings = small(recipe, tmp_path).train_dataloader.dataset
        settings.pipeline[2].update(
            scale_range=(1, 1), max_rotate_degree=0, max_shear_degree=0, max_shift_ratio=0
        )
        del settings.pipeline[4]
        assert DATASETS.build(settings)[0]["data_samples"].gt_instances.bboxes.tensor[0, 0] == leftmost


def test_crowdhuman(tmp_path):
    write_crowdhuman(tmp_path)
    cfg = small("crowdhuman", tmp_path)
    second = DATASETS.build(cfg.train_dataloader.dataset | {"pipeline": PLAIN})[1]["data_samples"]
    assert second.gt_instances.instances_ids.tolist() == [2, 3] and len(second.ignored_instances) == 1
    assert second.gt_instances.bboxes.tensor[0].tolist() == [5, 6, 25, 36] and second.ori_shape == (48, 64)
    train(cfg, identities=4)


def test_mix(tmp_path):
    write_mix(tmp_path)
    cfg = small("mix", tmp_path)
    last = DATASETS.build(cfg.train_dataloader.dataset | {"pipeline": PLAIN})[5]["data_samples"].gt_instances
    assert last.instances_ids.tolist() == [-1, 5]
    assert last.bboxes.tensor.tolist() == [[40, 12, 56, 36], [8, 12, 24, 36]]
    train(cfg, identities=6)


@pytest.mark.parametrize(
    ("recipe", "file", "row", "cause"),
    [
        ("crowdhuman", "annotation_val.odgt", '{"ID": "x"}', r"val\.odgt, line 1: not a CrowdHuman record"),
        (
            "crowdhuman",
            "annotation_val.odgt",
            '{"ID": "x", "gtboxes": [{"tag": "person", "fbox": [null, 1, 2, 3]}]}',
            "line 1: an fbox has a value that is no finite number",
        ),
        ("mix", "eth.train", "images/eth/images/2.jpg", r"eth\.train, line 1: .* is no file"),
        ("mix", "images/eth/labels_with_ids/1.txt", "0 1 16 24 16 24", r"1\.txt, line 1: the height is 24"),
    ],
)
def test_bad_labels_are_named(recipe, file, row, cause, tmp_path):
    write_crowdhuman(tmp_path)
    write_mix(tmp_path)
    write_rows(tmp_path / file, [row])
    with pytest.raises(InputError, match=cause):
        DATASETS.build(small(recipe, tmp_path).train_dataloader.dataset)
