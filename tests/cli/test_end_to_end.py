"""The demo, and the starter weights on a real video. The floors lie about a point under today's scores."""

import json
from pathlib import Path

import pytest
import torch
from helpers import mottrack

import mottrack_plugin
from mottrack_plugin.apis.running import prepare_config, run_test
from mottrack_plugin.cli import main
from mottrack_plugin.config_files import MOT17_STARTER_MODEL
from mottrack_plugin.evaluation.files import score_folder
from mottrack_plugin.formats.video import Video


def test_the_demo_learns_to_track_unseen_scenes(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    hota = score_folder(tmp_path / "scenes/test", tmp_path / "results")["combined"]["HOTA"]
    assert hota >= 60 and f"{hota:.2f}" in printed
    assert len(list(Video.open(Path(printed.rpartition("Overlay video: ")[2].strip())))) == 120


def test_starter_weights_are_small_fp16_tensors():
    files = {
        path: torch.load(path, weights_only=True)
        for path in Path(mottrack_plugin.__file__).parent.glob("weights/*.pth")
    }
    assert 0 < sum(path.stat().st_size for path in next(iter(files)).parent.iterdir()) < 65e6
    for content in files.values():
        assert content.pop("meta", None) in (None, {"mottrack_format": 1}) and list(content) == ["state_dict"]
        assert {value.dtype for value in content["state_dict"].values()} <= {torch.float16, torch.uint8}


@pytest.mark.parametrize(
    ("tracker", "floor"), [("fusion", 57.7), ("motion", 56.5), ("blstm", 53.5), ("blstm-mht", 53)]
)
def test_trackers_on_mot17_09s_public_detections(tracker, floor, real_data, tmp_path):
    sequence, split = real_data / "MOT17/train/MOT17-09-SDP", ["--split", "val-half"]
    options = ["--tracker", tracker, "--detections", "public", "--precision", "fp32"]
    assert mottrack("track", sequence, "--out", tmp_path, *split, *options) == 0
    assert mottrack("eval", sequence, tmp_path, *split, "--json", tmp_path / "scores.json") == 0
    assert json.loads((tmp_path / "scores.json").read_text())["combined"]["HOTA"] >= floor


def test_the_mot17_detector_on_mot17_09(real_data, tmp_path):
    options = {"test_dataloader.dataset.videos": ["MOT17-09"], "test_dataloader.dataset.max_frames": 80}
    cfg = prepare_config(
        MOT17_STARTER_MODEL, tmp_path, real_data / "MOT17", options | {"model.precision": "fp32"}
    )
    assert run_test(cfg, Path(MOT17_STARTER_MODEL))["HOTA"] >= 58.5
