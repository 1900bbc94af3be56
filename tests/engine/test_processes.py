import os
import re
import shutil
import socket

import pytest
import torch
from helpers import REPOSITORY, mottrack, run_program, write_rows, write_sequence

from mottrack_plugin.datasets.walkers import write_scene


def launch(script, folder, *arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    variables = {
        "PORT": str(port),
        "PYTHONPATH": os.pathsep.join(map(str, [REPOSITORY, REPOSITORY / "tests/engine"])),
        "CUDA_VISIBLE_DEVICES": "",
    }
    return run_program(folder, REPOSITORY / "tools" / script, *arguments, "--work-dir", folder, **variables)


RELATIONTRACK = [
    "relationtrack_demo",
    [dict(type="IdentityCountHook"), dict(type="RankProbe")],
    "train_cfg.max_iters=8",
    "train_dataloader.batch_size=2",
    "train_dataloader.dataset.max_frames=2",
]
SCORER = [
    "blstm_mtp_r18_mot17",
    [dict(type="RankProbe")],
    "train_cfg.max_iters=14",
    "train_dataloader.dataset.videos=[scene]",
    "model.scorer.encoder.backbone.pretrained=False",
    "model.scorer.encoder.crop_size=(16,32)",
    "val_dataloader.dataset.subset=val",
]


# RelationTrack's batch of two is shared out, so its warm-up starts at the recipe's rate. Two episodes are
# twice the scorer's batch, so its encoder starts at twice the recipe's rate.
@pytest.mark.parametrize(
    ("method", "first_lr"),
    [(RELATIONTRACK, 4e-3 * 0.1), (SCORER, 2 * 3e-3 * 0.3)],
    ids=["relationtrack", "scorer"],
)
def test_two_ranks_see_other_data_and_end_with_equal_weights(method, first_lr, scenes, tmp_path):
    name, hooks, *options = method
    for subset in ("train", "val"):
        shutil.copytree(scenes / "val/scene-2", tmp_path / subset / "scene")
    # Half of RelationTrack's batches then have no identity. Validation leaves the second rank idle.
    write_sequence(tmp_path / "train/nameless", ["1,-1,9,9,20,30"], length=2)
    config = tmp_path / "config.py"
    assert mottrack("config", name, "--out", config) == 0
    imports = "custom_imports = dict(imports=['mottrack_plugin', 'rank_probe'])"
    write_rows(config, [config.read_text(), imports, f"custom_hooks = {hooks}"])
    options += ["val_dataloader.dataset.max_frames=3"]
    log = launch("dist_train.sh", tmp_path, config, 2, "--data-root", tmp_path, "--cfg-options", *options)

    first, second = (torch.load(tmp_path / f"rank{rank}.pth") for rank in (0, 1))
    torch.testing.assert_close(first["last"], second["last"], rtol=0, atol=0)
    changed = [not torch.equal(value, first["first"][key]) for key, value in first["last"].items()]
    assert sum(changed) > 0.8 * len(changed) and "HOTA" in log
    assert "threads at exit" in log and not re.search("threads at exit.*gloo", log)

    assert first["steps"][0]["lr"] == pytest.approx(first_lr) and "2 processes take 1 each" in log
    for one, other in zip(first["steps"], second["steps"], strict=True):
        assert one["batch_size"] == other["batch_size"] == 1 and one["random_state"] != other["random_state"]
        assert one["window"] is None or one["window"] != other["window"]
    is_scorer = method is SCORER
    assert any(step["window"] for step in first["steps"]) == is_scorer
    # Both ranks have frozen the same encoder.
    assert len(list(tmp_path.glob("features/*"))) == is_scorer


def test_three_ranks_on_two_videos_score_as_one_process(tiny_checkpoint, tmp_path):
    for name, length in (("short", 3), ("long", 30)):
        write_scene(folder := tmp_path / "test" / name, seed=length, length=60)
        rows = (folder / "gt/gt.txt").read_text().split()
        write_rows(folder / "gt/gt.txt", [row for row in rows if int(row.split(",")[0]) <= length])
        write_rows(folder / "seqinfo.ini", ["[Sequence]", "frameRate=15"])
        for image in sorted(folder.glob("img1/*"))[length:]:
            image.unlink()
    model, data = ["relationtrack_demo", tiny_checkpoint], ["--data-root", tmp_path]
    several = launch("dist_test.sh", tmp_path, *model, 3, *data)
    one = run_program(tmp_path, "mottrack", "test", *model, *data, "--work-dir", "one")
    tables = [re.findall(r"^(?:short|long|combined) .*", log, flags=re.MULTILINE) for log in (several, one)]
    assert tables[0] == tables[1] and len(tables[0]) == 3 and float(tables[0][2].split()[1]) > 10
    assert not re.search("warn", one, flags=re.IGNORECASE), one
