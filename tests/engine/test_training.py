import shutil

import pytest
import timm
import torch
from helpers import NO_VALIDATION, train_tiny
from mmengine.runner import Runner

from mottrack_plugin import InputError
from mottrack_plugin.apis.running import prepare_config, run_test
from mottrack_plugin.engine import TrackingRunner
from mottrack_plugin.models.checkpoints import read_checkpoint

# One frame with no augmentation, so that every step sees the same batch.
STEADY = {
    "train_dataloader.dataset.videos": ["scene-0"],
    "train_dataloader.dataset.max_frames": 1,
    "train_dataloader.dataset.pipeline": [
        dict(type=name) for name in ("LoadFrame", "LoadIdentityAnnotations", "PackIdentityInputs")
    ],
}


@pytest.fixture
def offline(monkeypatch):
    create = timm.create_model

    def create_without_network(name, pretrained=False, **options):
        if pretrained:
            raise ConnectionError("no route to the hub")
        return create(name, **options)

    monkeypatch.setattr(timm, "create_model", create_without_network)


def test_resuming_equals_not_stopping(scenes, tmp_path):
    train_tiny(scenes, tmp_path / "whole", 4, {**STEADY, "default_hooks.checkpoint.interval": 2})
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/last_checkpoint").write_text(str(tmp_path / "whole/iter_2.pth"))
    resumed = train_tiny(scenes, tmp_path / "parts", 4, STEADY, resume=True)
    assert len(resumed.message_hub.get_scalar("train/loss").data[0]) == 2
    whole, parts = (
        torch.load(tmp_path / run / "iter_4.pth", weights_only=True) for run in ("whole", "parts")
    )
    torch.testing.assert_close(parts["state_dict"], whole["state_dict"])
    torch.testing.assert_close(parts["optimizer"]["state"], whole["optimizer"]["state"])
    assert parts["param_schedulers"] == whole["param_schedulers"]
    assert whole["state_dict"]["loss_weighting.identity"] != 0.5


def test_fine_tuning_resets_only_the_classifier(scenes, tiny_checkpoint, tmp_path, offline):
    options = {
        "train_dataloader.dataset.videos": ["scene-0"],
        "load_from": str(tiny_checkpoint),
        "optim_wrapper.optimizer.lr": 0.0,
        "model.detector.backbone.pretrained": True,
    }
    runner = train_tiny(scenes, tmp_path, 1, options)
    before = read_checkpoint(tiny_checkpoint)["state_dict"]
    changed = {
        name for name, value in runner.model.named_parameters() if not torch.equal(value, before[name])
    }
    assert changed == {"reid_head.loss_identity.classifier.weight", "reid_head.loss_identity.classifier.bias"}
    (log,) = tmp_path.glob("*/*.log")
    assert "The identity classifier is reset for 8 identities" in log.read_text()


def test_a_failed_download_stops_training(scenes, tmp_path, offline):
    with pytest.raises(InputError, match=r"could not download .*no route to the hub.*pretrained=False"):
        train_tiny(scenes, tmp_path, 1, {"model.detector.backbone.pretrained": True})


def test_validation_picks_the_best_checkpoint_under_mmengines_own_runner(scenes, tiny_checkpoint, tmp_path):
    options = {
        "load_from": str(tiny_checkpoint),
        "train_cfg": dict(max_iters=4, val_interval=2),
        "param_scheduler": None,
        "optim_wrapper.optimizer.lr": 1e-4,
    }
    runner = Runner.from_cfg(prepare_config("relationtrack_demo", tmp_path, scenes, options))
    runner.train()
    scores = runner.message_hub.get_scalar("val/HOTA").data[0]
    assert len(scores) == 2 and scores.min() > 10
    (best,) = tmp_path.glob("best_*")
    assert best.name == f"best_HOTA_iter_{2 * (scores.argmax() + 1)}.pth"
    assert "loss_weighting.identity" in read_checkpoint(best)["state_dict"]


def test_testing_needs_fitting_weights(scenes, tiny_checkpoint, tmp_path):
    cfg = prepare_config("relationtrack_demo", tmp_path, scenes, NO_VALIDATION)
    with pytest.raises(InputError, match="testing needs a checkpoint"):
        TrackingRunner.from_cfg(cfg).test()

    weights = read_checkpoint(tiny_checkpoint)["state_dict"]
    without_gte = {key: value for key, value in weights.items() if ".gte." not in key}
    for content, cause in (
        ({"other.weight": torch.ones(1)}, "none of its weights fit"),
        (without_gte, "lacks 18"),
    ):
        torch.save(content, tmp_path / "wrong.pth")
        with pytest.raises(InputError, match=cause):
            run_test(cfg, tmp_path / "wrong.pth")


def test_a_checkpoint_cannot_run_code(tmp_path):
    class CopiesAFile:
        def __reduce__(self):
            return shutil.copy, (__file__, str(tmp_path / "proof"))

    torch.save({"state_dict": {}, "meta": CopiesAFile()}, tmp_path / "objects.pth")
    with pytest.raises(InputError, match="never loaded"):
        read_checkpoint(tmp_path / "objects.pth")
    assert not (tmp_path / "proof").exists()


@pytest.mark.parametrize("size", [0, 10, 5000])
def test_a_cut_off_checkpoint_is_named(size, tiny_checkpoint, tmp_path):
    (tmp_path / "cut.pth").write_bytes(tiny_checkpoint.read_bytes()[:size])
    with pytest.raises(InputError, match=r"cut\.pth: not a checkpoint"):
        read_checkpoint(tmp_path / "cut.pth")
