import re
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import REPOSITORY, mottrack, write_sequence
from mmdet.registry import MODELS

from mottrack_plugin.config_files import load_config
from mottrack_plugin.evaluation.files import score_folder
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.models.checkpoints import write_checkpoint
from mottrack_plugin.perception.detectors import load_detector


def write_timid_detections(folder, score):
    """Perfect boxes, with scores too low for the default limits unless they are stretched."""
    boxes = [(n, k, f"{100 * k + n},10,20,40") for n in range(1, 41) for k in (1, 2)]
    gt, found = [f"{n},{k},{box}" for n, k, box in boxes], [f"{n},-1,{box},{score}" for n, _, box in boxes]
    write_sequence(folder, gt, length=40, size=(640, 360), images=False, detections=found)


def test_tuning_fits_a_timid_detector_and_never_sees_the_held_out_video(tmp_path, capsys):
    source, settings = ["--detections", "public"], []
    for run, held_out_score in (("first", 0.45), ("second", 0.95)):
        data, config = tmp_path / run, tmp_path / f"{run}.py"
        write_timid_detections(data / "a", 0.45)
        write_timid_detections(data / "b", held_out_score)
        (data / "b").rename(data / "b\nraise 1")
        unstretched = ["--tracker", "motion", "--set", "max_score_stretch=1"]
        assert mottrack("tune", data, *source, *unstretched, "--trials", 20, "--out", config) == 0
        settings.append(load_config(config).tracker)
    assert settings[0] == settings[1]

    before, after = re.search(
        r"held out .*?HOTA (\S+) before, (\S+) tuned", capsys.readouterr().out, re.DOTALL
    ).groups()
    assert mottrack("track", tmp_path / "first", *source, "--tracker", config, "--out", tmp_path / "out") == 0
    scores = score_folder(tmp_path / "first", tmp_path / "out")["sequences"]["b\nraise 1"]
    assert float(before) == 0 and float(after) == round(scores["HOTA"], 2) > 85


@pytest.mark.parametrize("tracker", ["fusion", "blstm", "relationtrack"])
def test_one_trial_is_the_trackers_own_score(tracker, scenes, tiny_checkpoint, tmp_path, capsys):
    options = ["--model", "relationtrack_demo", "--checkpoint", tiny_checkpoint, "--tracker", tracker]
    options += ["--split", "val-half"]
    assert mottrack("tune", scenes / "train", *options, "--trials", 1, "--out", tmp_path / "t.py") == 0
    assert mottrack("track", scenes / "train/scene-1", *options, "--out", tmp_path) == 0
    hota = score_folder(scenes / "train", tmp_path, "val-half")["combined"]["HOTA"]
    assert hota > 10 and f"held out (scene-1): HOTA {hota:.2f} before" in capsys.readouterr().out


def assert_no_local_paths(export):
    content = export.read_bytes()
    for folder in (REPOSITORY, Path(sys.prefix), export.parent, "site-packages"):
        assert str(folder).encode() not in content
    assert not re.search(rb"\w{3}\.py\b", content)


def test_an_export_gives_torchs_tracks(scenes, tiny_checkpoint, tmp_path, capsys):
    export = tmp_path / "tiny.onnx"
    assert mottrack("export", "relationtrack_demo", tiny_checkpoint, "--out", export) == 0
    assert_no_local_paths(export)
    track = ["track", scenes / "test", "--tracker", "relationtrack", "--precision", "fp32", "--checkpoint"]
    assert mottrack(*track, export, "--out", tmp_path / "onnx") == 0
    assert (
        mottrack(*track, tiny_checkpoint, "--model", "relationtrack_demo", "--out", tmp_path / "torch") == 0
    )
    onnx, expected = (read_results(tmp_path / run / "scene-3.txt") for run in ("onnx", "torch"))
    assert len(expected) > 100 and onnx.ids.tolist() == expected.ids.tolist()
    np.testing.assert_allclose(onnx.boxes, expected.boxes, atol=0.021)

    assert mottrack(*track, export, "--model", "fairmot_mot17", "--out", tmp_path) == 2
    export.write_text("damaged")
    assert mottrack(*track, export, "--out", tmp_path) == 2
    assert re.search(
        "prepares images differently.*not a usable ONNX model", capsys.readouterr().err, re.DOTALL
    )


def test_deformable_layers_export_for_any_image_size(tmp_path):
    cfg = load_config("relationtrack_mot17")
    cfg.test_dataloader.dataset.pipeline[0].transforms[1].scale = (160, 96)
    cfg.model.detector.test_cfg.update(score_thr=0.0, max_per_img=5)
    cfg.dump(tmp_path / "small.py")
    weights = MODELS.build(cfg.model).state_dict()
    for key, value in weights.items():
        if ".neck.0." in key and value.ndim == 4 and ".up." not in key:
            torch.nn.init.kaiming_normal_(value, a=0)
        elif "conv_offset_mask.bias" in key:
            value.normal_()
    weights["detector.bbox_head.size.output.bias"].fill_(20)
    write_checkpoint({"state_dict": weights}, tmp_path / "small.pth")
    assert (
        mottrack("export", tmp_path / "small.py", tmp_path / "small.pth", "--out", tmp_path / "m.onnx") == 0
    )

    assert_no_local_paths(tmp_path / "m.onnx")

    detectors = [load_detector(cfg, tmp_path / name, "cpu", "fp32") for name in ("small.pth", "m.onnx")]
    for shape in ((96, 160, 3), (130, 70, 3)):
        image = np.random.default_rng(0).integers(0, 255, shape, dtype=np.uint8)
        expected, found = (each.detect(image) for each in detectors)
        assert len(expected) == 5
        np.testing.assert_allclose(found.boxes, expected.boxes, atol=1e-2)
        np.testing.assert_allclose(found.features["embedding"], expected.features["embedding"], atol=1e-4)
        np.testing.assert_allclose(*(each.embed(image, expected.boxes) for each in detectors), atol=1e-4)
