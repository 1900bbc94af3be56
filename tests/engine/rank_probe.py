"""Imported by the test's config: each process leaves its final parameters in the work folder."""

from pathlib import Path

import torch
from mmdet.registry import HOOKS
from mmengine.hooks import Hook


@HOOKS.register_module()
class RankProbe(Hook):
    def before_train(self, runner):
        self.first = {name: value.detach().clone() for name, value in runner.model.named_parameters()}

    def after_train(self, runner):
        last = {name: value.detach() for name, value in runner.model.named_parameters()}
        torch.save({"first": self.first, "last": last}, Path(runner.work_dir) / f"rank{runner.rank}.pth")
