"""The demo, and the starter weights on a real video. The floors lie about a point under today's scores."""

import json
from pathlib import Path

import pytest
import torch

import mottrack_plugin
from mottrack_plugin.cli import main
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
    for prefix, limit in (("relationtrack", 26e6), ("blstm", 12e6)):
        assert 0 < sum(path.stat().st_size for path in files if path.name.startswith(prefix)) <= limit
    for content in files.values():
        assert list(content) == ["state_dict"]
        assert {value.dtype for value in content["state_dict"].values()} <= {torch.float16, torch.uint8}


@pytest.mark.parametrize(
    ("copy", "options", "floor"),
    [
        ("FRCNN", ["--tracker", "relationtrack"], 49),
        ("SDP", ["--tracker", "blstm", "--detections", "public"], 53.5),
        ("SDP", ["--tracker", "blstm-mht", "--detections", "public"], 53),
    ],
)
def test_starter_weights_on_mot17_09(copy, options, floor, real_data, tmp_path):
    sequence, split = str(real_data / f"MOT17/train/MOT17-09-{copy}"), ["--split", "val-half"]
    assert main(["track", sequence, "--out", str(tmp_path), *split, *options]) == 0
    assert main(["eval", sequence, str(tmp_path), *split, "--json", str(tmp_path / "scores.json")]) == 0
    assert json.loads((tmp_path / "scores.json").read_text())["combined"]["HOTA"] >= floor
