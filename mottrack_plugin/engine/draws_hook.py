"""Keeps random draws, such as augmentation's, from repeating across epochs, ranks and resumed runs."""

import random
from typing import Any

import numpy as np
import torch
from mmengine.dataset import worker_init_fn
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner, set_random_seed

_STATE_KEY = "random_state"
# Each is a key to a seed of its own.
_PROCESS, _WORKERS = range(2)


class FreshDrawsHook(Hook):
    """mmengine gives every rank the same seed, seeds a resumed run as it did the first iteration, and
    seeds the dataloader's workers alike whenever they start. This hook mends all three.

    All draws still follow from the config's seed.
    """

    _saved_state: dict[str, Any] | None = None

    @classmethod
    def add_to(cls, runner: Runner) -> None:
        if not any(isinstance(hook, cls) for hook in runner.hooks):
            runner.register_hook(cls())

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        numpy_state = [np.asarray(part).tolist() for part in np.random.get_state()]
        states = {"python": random.getstate(), "numpy": numpy_state, "torch": torch.get_rng_state()}
        checkpoint[_STATE_KEY] = states

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self._saved_state = checkpoint.get(_STATE_KEY)

    def before_train(self, runner: Runner) -> None:
        if runner.rank > 0 or runner.iter > 0:
            set_random_seed(_seed_for(runner, _PROCESS))
        if runner.iter > 0:
            _let_torch_seed_workers(runner)
            # Checkpoints are written by the first rank, so they hold its state alone.
            if runner.rank == 0 and self._saved_state is not None:
                random.setstate(self._saved_state["python"])
                np.random.set_state(tuple(self._saved_state["numpy"]))
                torch.set_rng_state(self._saved_state["torch"].cpu())

    def before_train_epoch(self, runner: Runner) -> None:
        loader = runner.train_dataloader
        if runner.iter > 0 and loader.num_workers > 0 and isinstance(runner.train_loop, EpochBasedTrainLoop):
            # An epoch then draws the same whether or not the run was stopped before it.
            loader.generator = torch.Generator().manual_seed(_seed_for(runner, _WORKERS))

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        # The first workers have started by now. mmengine's seeds are good for that one start.
        _let_torch_seed_workers(runner)


def _let_torch_seed_workers(runner: Runner) -> None:
    """torch draws new seeds whenever workers start. A config's own ``worker_init_fn`` is kept."""
    loader = runner.train_dataloader
    if getattr(loader.worker_init_fn, "func", None) is worker_init_fn:
        loader.worker_init_fn = None


def _seed_for(runner: Runner, purpose: int) -> int:
    return int(np.random.SeedSequence([runner.seed, runner.rank, runner.iter, purpose]).generate_state(1)[0])
