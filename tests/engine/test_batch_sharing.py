"""One process that is told it is one of many. Real ones run in test_processes.py."""

from datetime import timedelta

import pytest
import torch
from helpers import REPOSITORY, train_tiny
from mmengine.runner import Runner

from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import load_config
from mottrack_plugin.engine import TrackingRunner

DEMO_LR = 4e-3
pytestmark = pytest.mark.usefixtures("quick_start")
QUIET = {"log_level": "ERROR", "default_hooks.checkpoint": None}


@pytest.fixture
def among(monkeypatch):
    return lambda count: monkeypatch.setattr(TrackingRunner, "world_size", count)


def rates(runner):
    return runner.message_hub.get_scalar("train/lr").data[0].tolist()


@pytest.mark.parametrize(
    ("batch", "processes", "share", "lr_scale"),
    [(12, 8, 2, 16 / 12), (12, 4, 3, 1), (6, 8, 1, 8 / 6), (12, 5, 2, 10 / 12), (3, 1, 3, 1)],
)
def test_the_batch_is_shared_and_the_rate_follows(batch, processes, share, lr_scale, among, scenes, tmp_path):
    among(processes)
    runner = train_tiny(scenes, tmp_path, 1, QUIET | {"train_dataloader.batch_size": batch})
    assert runner.train_dataloader.batch_size == share
    assert rates(runner) == pytest.approx([DEMO_LR * lr_scale])
    # Checkpoints carry this config, and it can be trained again.
    assert runner.cfg.train_dataloader.batch_size == batch


@pytest.mark.parametrize(("enable", "lr_scale"), [(False, 1), (True, 4)])
def test_a_config_with_auto_scale_lr_keeps_mmengines_meaning(enable, lr_scale, among, scenes, tmp_path):
    among(8)
    options = QUIET | {"auto_scale_lr": dict(enable=enable, base_batch_size=4)}
    runner = train_tiny(scenes, tmp_path, 1, options)
    assert runner.train_dataloader.batch_size == 2 and rates(runner) == pytest.approx([DEMO_LR * lr_scale])


def test_a_stock_config_keeps_its_batch_for_each_process(among, scenes, tmp_path):
    among(8)
    options = {"val_dataloader.dataset.max_frames": 1, "train_cfg.max_iters": 1}
    cfg = prepare_config("relationtrack_demo", tmp_path, scenes, QUIET | options)
    cfg.pop("runner_type")
    assert run_training(cfg).train_dataloader.batch_size == 8


def test_every_recipe_of_ours_is_shared_out():
    recipes = [load_config(path) for path in REPOSITORY.glob("configs/[!_]*.py")]
    assert {(cfg.runner_type, cfg.get("auto_scale_lr")) for cfg in recipes} == {
        ("mmdet.TrackingRunner", None)
    }


def test_a_resume_with_fewer_processes_takes_their_rate(among, scenes, tmp_path):
    options = {"param_scheduler": [dict(type="CosineAnnealingLR", by_epoch=False, eta_min_ratio=0.5)]}
    options |= {"default_hooks.checkpoint.interval": 2}
    expected = rates(train_tiny(scenes, tmp_path / "one", 4, options))
    among(8)
    assert rates(train_tiny(scenes, tmp_path, 4, options)) == pytest.approx([4 * each for each in expected])
    among(1)
    (tmp_path / "last_checkpoint").write_text(str(tmp_path / "iter_2.pth"))
    assert rates(train_tiny(scenes, tmp_path, 4, options, resume=True)) == pytest.approx(expected[2:])


def test_gpus_pool_their_batch_statistics(among, scenes, tmp_path, monkeypatch):
    plain = train_tiny(scenes, tmp_path, 1, QUIET | {"train_dataloader.batch_size": 1}).model
    among(2)
    monkeypatch.setattr("mottrack_plugin.engine.runner.get_device", lambda: "cuda")
    pooled = train_tiny(scenes, tmp_path, 1, QUIET).model
    kinds = {type(module) for module in pooled.modules()}
    assert torch.nn.SyncBatchNorm in kinds and torch.nn.BatchNorm2d not in kinds
    torch.testing.assert_close(pooled.state_dict(), plain.state_dict())


@pytest.mark.parametrize(("given", "seconds"), [({}, 21600), ({"timeout": 5}, 5)])
def test_both_backends_get_the_timeout(given, seconds, monkeypatch):
    calls = []
    monkeypatch.setattr("mottrack_plugin.engine.runner.get_device", lambda: "cpu")
    monkeypatch.setattr(torch.distributed, "init_process_group", lambda name, timeout: calls.append(timeout))
    monkeypatch.setattr(Runner, "setup_env", lambda self, env_cfg: calls.append(env_cfg["dist_cfg"]))
    monkeypatch.setattr(TrackingRunner, "launcher", "pytorch")
    object.__new__(TrackingRunner).setup_env({"dist_cfg": {"backend": "nccl", **given}})
    assert calls == [timedelta(seconds=seconds), {"backend": "nccl", "timeout": seconds}]
