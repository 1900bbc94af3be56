"""The dataset is one frame, so two batches are equal only if the augmentation drew alike."""

from uuid import uuid4

import pytest
import torch
from helpers import NO_VALIDATION
from mmengine.hooks import Hook
from mmengine.model import BaseModel
from mmengine.runner import Runner

from mottrack_plugin.apis.running import prepare_config
from mottrack_plugin.engine import TrackingRunner

STEPS = 4
BY_EPOCH = dict(type="EpochBasedTrainLoop", max_epochs=STEPS), "DefaultSampler"
BY_ITERATION = dict(type="IterBasedTrainLoop", max_iters=STEPS), "InfiniteSampler"
RESTARTING = dict(type="IterBasedTrainLoop", max_iters=STEPS), "DefaultSampler"
NO_WORKERS, WORKERS = dict(num_workers=0), dict(num_workers=1)
PERSISTENT = dict(num_workers=1, persistent_workers=True)


class Idle(BaseModel):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def forward(self, inputs, data_samples, mode):
        return {"loss": self.weight.sum()}


class Batches(Hook):
    def __init__(self):
        self.seen = []

    def before_train_iter(self, runner, batch_idx, data_batch):
        self.seen.append(hash(data_batch["inputs"][0].numpy().tobytes()))


@pytest.fixture
def draws(scenes, tmp_path, monkeypatch, quick_start):
    # mmengine sleeps whenever it starts a dataloader over.
    monkeypatch.setattr("mmengine.runner.loops.time.sleep", lambda seconds: None)

    def train(loop, loading, runner_type=TrackingRunner, **options):
        cfg = prepare_config("relationtrack_demo", tmp_path, scenes, NO_VALIDATION | options)
        cfg.train_cfg, cfg.train_dataloader.sampler.type = loop
        cfg.train_dataloader.update(batch_size=1, **loading)
        cfg.train_dataloader.dataset.update(videos=["scene-0"], max_frames=1)
        cfg.default_hooks.checkpoint = dict(type="CheckpointHook", interval=2, by_epoch=loop is BY_EPOCH)
        cfg.update(param_scheduler=None, experiment_name=uuid4().hex, log_level="ERROR", model={})
        monkeypatch.setattr(runner_type, "build_model", lambda self, model: Idle())
        runner = runner_type.from_cfg(cfg)
        runner.register_hook(batches := Batches())
        runner.train()
        return batches.seen

    return train


@pytest.mark.parametrize(
    ("loop", "loading", "resumes_exactly"),
    [
        pytest.param(BY_EPOCH, WORKERS, True, id="epochs-workers"),
        pytest.param(BY_EPOCH, PERSISTENT, False, id="epochs-persistent"),
        pytest.param(BY_EPOCH, NO_WORKERS, True, id="epochs"),
        pytest.param(BY_ITERATION, WORKERS, False, id="iterations-workers"),
        pytest.param(BY_ITERATION, NO_WORKERS, True, id="iterations"),
        pytest.param(RESTARTING, WORKERS, False, id="restarting-workers"),
    ],
)
def test_no_draw_repeats_in_a_later_epoch_or_after_a_resume(loop, loading, resumes_exactly, draws, tmp_path):
    whole = draws(loop, loading)
    (halfway,) = tmp_path.glob("*_2.pth")
    resumed = draws(loop, loading, resume=True, load_from=str(halfway))
    assert len(set(whole)) == len(set(whole[:2] + resumed)) == STEPS
    assert resumed == whole[2:] or not resumes_exactly


@pytest.mark.parametrize("loading", [NO_WORKERS, WORKERS])
def test_a_checkpoint_without_the_generators_state_resumes_with_new_draws(loading, draws, tmp_path):
    whole = draws(BY_ITERATION, loading)
    checkpoint = torch.load(tmp_path / "iter_2.pth")
    del checkpoint["random_state"], checkpoint["meta"]["lr_scale"]
    torch.save(checkpoint, tmp_path / "older.pth")
    resumed = draws(BY_ITERATION, loading, resume=True, load_from=str(tmp_path / "older.pth"))
    assert len(set(whole[:2] + resumed)) == STEPS


def test_mmengines_own_runner_draws_anew_too_and_the_seed_decides(draws):
    first = draws(BY_EPOCH, WORKERS, Runner)
    assert first == draws(BY_EPOCH, WORKERS)
    assert len({*first, *draws(BY_EPOCH, WORKERS, randomness=dict(seed=1))}) == 2 * STEPS


@pytest.mark.parametrize(("loop", "loading"), [(BY_EPOCH, NO_WORKERS), (BY_ITERATION, WORKERS)])
def test_a_run_that_never_restarts_its_workers_draws_as_in_mmengine(loop, loading, draws):
    assert draws(loop, loading) == draws(loop, loading, Runner, custom_hooks=[])
