"""Imported by the test's config: each process leaves what it saw and learnt in the work folder."""

import atexit
from pathlib import Path

import numpy as np
import torch
from mmdet.registry import HOOKS
from mmengine.hooks import Hook


@atexit.register
def report_threads():
    print("threads at exit:", *(each.read_text().strip() for each in Path("/proc/self/task").glob("*/comm")))


@HOOKS.register_module()
class RankProbe(Hook):
    def before_train(self, runner):
        self.first = {name: value.detach().clone() for name, value in runner.model.named_parameters()}
        self.steps = []

    def before_train_iter(self, runner, batch_idx, data_batch):
        inputs = data_batch["inputs"]
        is_real_episode = getattr(inputs[0], "stream", None) is not None
        step = {
            "batch_size": len(inputs),
            "lr": max(runner.optim_wrapper.get_lr()["lr"]),
            "window": (inputs[0].stream, inputs[0].start) if is_real_episode else None,
            "random_state": int(np.random.get_state()[1][1]),
        }
        self.steps.append(step)

    def after_train(self, runner):
        last = {name: value.detach() for name, value in runner.model.named_parameters()}
        probed = {"first": self.first, "last": last, "steps": self.steps}
        torch.save(probed, Path(runner.work_dir) / f"rank{runner.rank}.pth")
