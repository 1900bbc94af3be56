"""One training run through all of the pair scorer's stages."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from mmdet.registry import LOOPS, OPTIM_WRAPPERS, OPTIMIZERS
from mmengine.dist import broadcast
from mmengine.model import is_model_wrapper
from mmengine.optim import OptimWrapper, OptimWrapperDict
from mmengine.runner import IterBasedTrainLoop, Runner
from torch import nn

from ..errors import InputError
from .stages import Stage, plan_stages


class _StageOptimizers(OptimWrapperDict):
    """All stages' optimisers, for saving and resuming. The log shows the current one's rate alone."""

    current: OptimWrapper

    def get_lr(self) -> dict[str, list[float]]:
        return {"lr": self.current.get_lr()["lr"]}


@LOOPS.register_module()
class StagedTrainLoop(IterBasedTrainLoop):
    """Trains ``BilinearLSTMTrack`` on an ``EpisodeDataset``, with an optimiser for each stage.

    Args:
        stages: Options of ``Stage`` by name. ``None`` or a length of 0 skips one.
        feature_dir: Where a frozen encoder's features are kept; by default in the work folder.
    """

    def __init__(
        self,
        runner: Runner,
        dataloader: dict[str, Any],
        stages: Mapping[str, Any],
        feature_dir: str | None = None,
        **kwargs: Any,
    ) -> None:
        # Workers hold a copy of the dataset as it was when they started, so each stage needs new ones.
        super().__init__(runner, {**dataloader, "persistent_workers": False}, **kwargs)
        del self.dataloader_iterator
        if self.dataloader.batch_size != 1:
            raise InputError(
                f"batch_size is {self.dataloader.batch_size}; an iteration is one episode, so it must be 1"
            )
        self.plan = plan_stages(stages, self.max_iters)
        self.feature_dir = Path(feature_dir or Path(runner.work_dir) / "features")
        self.model = runner.model.module if is_model_wrapper(runner.model) else runner.model
        self._learnable = {
            name: each for name, each in self.model.scorer.named_parameters() if each.requires_grad
        }
        wrappers = {name: self._build_optimizer(stage) for name, (stage, _) in self.plan.items()}
        runner.optim_wrapper = _StageOptimizers(**wrappers)

    def run(self) -> nn.Module:
        self.runner.call_hook("before_train")
        self.runner.call_hook("before_train_epoch")
        for name, (stage, steps) in self.plan.items():
            if self._iter < steps.stop and not self.stop_training:
                self._enter(name, steps)
                self._run_stage(stage, steps, self.runner.optim_wrapper.current)
        self.runner.call_hook("after_train_epoch")
        self.runner.call_hook("after_train")
        return self.runner.model

    def _enter(self, name: str, steps: range) -> None:
        self.runner.logger.info(f"Stage {name}: iterations {steps.start + 1} to {steps.stop}")
        self.runner.optim_wrapper.current = self.runner.optim_wrapper[name]
        groups = self.runner.optim_wrapper.current.optimizer.param_groups
        learning = {id(parameter) for group in groups for parameter in group["params"]}
        for parameter in self._learnable.values():
            parameter.requires_grad_(id(parameter) in learning)
        encoder, dataset = self.model.scorer.encoder, self.dataloader.dataset
        self.model.stage = dataset.stage = name
        self.model.train()
        if any(each.requires_grad for each in encoder.parameters()):
            dataset.use_crops(encoder.crop_size)
        else:
            # Each rank has gathered its own batch statistics, and only the first rank's are saved.
            for statistics in encoder.buffers():
                broadcast(statistics)
            dataset.use_features(encoder.encode, encoder.fingerprint(), self.feature_dir)
        self.dataloader.sampler.steps = range(self._iter, steps.stop)

    def _run_stage(self, stage: Stage, steps: range, optim_wrapper: OptimWrapper) -> None:
        # mmengine's own scaling is lost, since the rate is set anew in every iteration.
        scaling = self.runner.auto_scale_lr or {}
        lr_scale = self.runner.world_size / scaling["base_batch_size"] if scaling.get("enable") else 1
        for batch in self.dataloader:
            moment = stage.length * (self._iter - steps.start) / len(steps)
            for group in optim_wrapper.optimizer.param_groups:
                group["lr"] = group["full_lr"] * lr_scale * stage.lr_factor(moment)
            self.model.hard_mining = moment >= stage.hard_mining_from
            self.model.scorer.classifier.dropout.p = stage.dropout_rate(moment)

            self.runner.call_hook("before_train_iter", batch_idx=self._iter, data_batch=batch)
            outputs = self.runner.model.train_step(batch, optim_wrapper=optim_wrapper)
            self.runner.call_hook("after_train_iter", batch_idx=self._iter, data_batch=batch, outputs=outputs)
            self._iter += 1

            is_due = self._iter % self.val_interval == 0 or self._iter == self.max_iters
            if self.runner.val_loop is not None and self._iter >= self.val_begin and is_due:
                self.runner.val_loop.run()
                self.model.train()
            if self.stop_training:
                return

    def _build_optimizer(self, stage: Stage) -> OptimWrapper:
        wrapper = self.runner.optim_wrapper
        optimizer = {**wrapper["optimizer"], **stage.optimizer}
        groups = []
        for module, rate in stage.rates.items():
            if module not in dict(self.model.scorer.named_modules()):
                raise InputError(f"the scorer has no module {module!r} to train")
            members = [each for name, each in self._learnable.items() if name.startswith(f"{module}.")]
            if members:
                groups.append({"params": members, "full_lr": optimizer["lr"] * rate})
        # A deep copy, because the wrapper takes its clipping options apart.
        options = deepcopy({**wrapper, "optimizer": None}) | {
            "optimizer": OPTIMIZERS.build({**optimizer, "params": groups})
        }
        return OPTIM_WRAPPERS.build(options)
