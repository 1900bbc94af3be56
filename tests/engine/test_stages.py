from itertools import pairwise

import pytest
import torch
from helpers import NO_VALIDATION

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import load_config
from mottrack_plugin.engine.stages import Stage, plan_stages
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.models.checkpoints import read_checkpoint

SMALL = {
    "train_dataloader.num_workers": 0,
    "train_dataloader.dataset.videos": ["scene-0"],
    "model.scorer.encoder.backbone.pretrained": False,
    "model.scorer.encoder.crop_size": (16, 32),
}


def train(config, scenes, folder, options, resume=False):
    options = {"experiment_name": f"{folder.parent.name}-{folder.name}", **options}
    return run_training(prepare_config(config, folder, scenes, options), resume=resume)


def test_the_papers_schedule():
    train_cfg = load_config("blstm_mtp_mot17").train_cfg
    plan = plan_stages(train_cfg.stages, train_cfg.max_iters)
    assert [len(steps) for _, steps in plan.values()] == [60168 * 5, 60168 * 4, 60168 * 3, 60168 // 2]
    appearance, joint = plan["appearance"][0], plan["joint"][0]
    assert [appearance.lr_factor(moment) for moment in (1.9, 2, 4)] == pytest.approx([1, 0.1, 0.01])
    assert [joint.dropout_rate(step / 60168) for step in (18000, 19000, 29000, 37000)] == [0.9, 0.6, 0.3, 0]
    assert Stage(10, {}).lr_factor(5) == pytest.approx(0.5)


def test_a_short_run_visits_every_stage():
    stages = load_config("blstm_mtp_mot17").train_cfg.stages
    assert [steps for _, steps in plan_stages(stages, 4).values()] == [range(n, n + 1) for n in range(4)]
    with pytest.raises(InputError, match="max_iters is 3, for 4 stages"):
        plan_stages(stages, 3)


def test_each_stage_trains_its_own_modules_and_a_resume_carries_on(scenes, tmp_path):
    names = ("identity", "appearance", "motion", "joint", "corrector")
    options = SMALL | {f"train_cfg.stages.{name}.length": 1 for name in names}
    options |= {"train_cfg.max_iters": 20, "default_hooks.checkpoint": dict(interval=2, max_keep_ckpts=-1)}
    options |= {"val_dataloader.dataset.subset": "val", "model.new_track_prob": 0}
    train("blstm_mtp_r18_mot17", scenes, tmp_path / "whole", options)
    assert len(list((tmp_path / "whole").glob("best_HOTA*"))) == 1
    assert len(list((tmp_path / "whole/features").iterdir())) == 1

    def weights(run, step):
        return read_checkpoint(tmp_path / run / f"iter_{step}.pth")["state_dict"]

    def changed(first, second):
        return {key.split(".")[1] for key in first if not torch.equal(first[key], second[key])}

    assert [
        changed(weights("whole", start), weights("whole", stop))
        for start, stop in pairwise([2, 4, 8, 12, 16, 20])
    ] == [
        {"encoder", "embedding"},
        {"appearance", "appearance_head"},
        {"motion", "motion_head"},
        {"classifier", "appearance", "motion"},
        {"corrector"},
    ]

    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/last_checkpoint").write_text(str(tmp_path / "whole/iter_2.pth"))
    train("blstm_mtp_r18_mot17", scenes, tmp_path / "parts", options | NO_VALIDATION, resume=True)
    torch.testing.assert_close(weights("parts", 20), weights("whole", 20))

    tracker = Tracker("blstm_mtp_r18_mot17", tmp_path / "whole/iter_20.pth")
    assert len(tracker.update(read_image(scenes / "val/scene-2/img1/000001.jpg"), [[0, 0, 20, 50, 0.9]])) == 1


def test_persistent_workers_learn_what_the_main_process_does(scenes, tmp_path, quick_start):
    options = SMALL | NO_VALIDATION | {"train_cfg.max_iters": 5, "default_hooks.checkpoint": None}
    options |= {"train_cfg.feature_dir": str(tmp_path / "features")}
    persistent = {"train_dataloader.num_workers": 2, "train_dataloader.persistent_workers": True}
    runs = [
        train("blstm_mtp_r18_mot17", scenes, tmp_path / name, options | loading)
        for name, loading in (("plain", {}), ("persistent", persistent))
    ]
    torch.testing.assert_close(*(runner.model.state_dict() for runner in runs))


def test_the_papers_recipe_trains_the_trunk_through_episodes(scenes, tmp_path):
    options = (
        SMALL | NO_VALIDATION | {"train_cfg.max_iters": 8, "model.scorer.appearance.feature_channels": 16}
    )
    options["optim_wrapper.type"] = "BF16OptimWrapper"
    runner = train("blstm_mtp_mot17", scenes, tmp_path / "run", options)
    groups = runner.optim_wrapper["appearance"].optimizer.param_groups
    assert [group["full_lr"] for group in groups] == pytest.approx([5e-4, 5e-4, 5e-3, 5e-3, 5e-3])
    assert [type(each.optimizer).__name__ for each in runner.optim_wrapper.values()] == [
        "SGD",
        "Adam",
        "SGD",
        "Adam",
    ]
    assert runner.message_hub.get_scalar("train/loss").data[0].min() > 0
    trunk = runner.model.scorer.encoder.backbone.trunk
    assert (trunk.layer4[0].bn1.weight == 1).all() and (trunk.layer4[0].bn1.running_mean == 0).all()
