"""mmengine's Runner, made careful about checkpoints and able to use several CPU processes."""

import logging
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import RUNNERS
from mmengine.device import get_device
from mmengine.dist import is_distributed, master_only
from mmengine.hooks import Hook
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel, is_model_wrapper, revert_sync_batchnorm
from mmengine.optim import OptimWrapperDict
from mmengine.runner import Runner, find_latest_checkpoint
from mmengine.visualization import Visualizer
from timm.layers import convert_sync_batchnorm
from torch import nn

from ..config_files import find_checkpoint
from ..errors import InputError
from ..formats.atomic import replacing
from ..models.backbones.timm_backbone import TimmTrunk
from ..models.checkpoints import drop_log_history, load_weights, mark_format, read_checkpoint
from .draws_hook import FreshDrawsHook

# mmengine warns of its own use of the first two, and gives a line of the others for every parameter.
_IDLE_NOTICES = (
    '"FileClient" will be deprecated',
    '"HardDiskBackend" is the alias',
    "paramwise_options -- ",
    "is skipped since its requires_grad",
)
# Ranks with short videos wait for the one with the longest, and NCCL would give up after ten minutes.
_TIMEOUT_SECONDS = 6 * 60 * 60


class _PlainCheckpoints(Hook):
    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        drop_log_history(checkpoint)
        mark_format(checkpoint)
        checkpoint["meta"]["lr_scale"] = runner.lr_scale


@RUNNERS.register_module()
class TrackingRunner(Runner):
    """Loads checkpoints without running code, writes them whole, and never tests random weights.

    ``load_from`` may name a config that has starter weights. The training batch is shared out among the
    processes, unless the config has ``auto_scale_lr``: then each takes ``batch_size``, as in mmengine.
    """

    _is_training = False
    # The factor on the learning rate, where the batch cannot be shared out evenly.
    lr_scale = _loaded_lr_scale = 1.0

    def train(self) -> nn.Module:
        self._is_training = True
        self.register_hook(_PlainCheckpoints())
        FreshDrawsHook.add_to(self)
        if self.world_size > 1 and self.auto_scale_lr is None and isinstance(self._train_dataloader, dict):
            self._share_batch()
        start = self._load_from or (find_latest_checkpoint(self.work_dir) if self._resume else None)
        if start is not None:
            self._skip_needless_downloads(find_checkpoint(start))
        return super().train()

    def test(self) -> dict[str, float]:
        if self._load_from is None and not self._has_loaded and not self._is_training:
            raise InputError("testing needs a checkpoint; without one the model's weights are random")
        return super().test()

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        dist_cfg = {"timeout": _TIMEOUT_SECONDS, **env_cfg.get("dist_cfg", {})}
        # mmengine's launchers select a CUDA device, even for gloo.
        if self.launcher == "pytorch" and self._uses_cpu and not is_distributed():
            torch.distributed.init_process_group("gloo", timeout=timedelta(seconds=dist_cfg["timeout"]))
        super().setup_env({**env_cfg, "dist_cfg": dist_cfg})

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        if not self._uses_cpu or (self.distributed and model_wrapper_cfg) or is_model_wrapper(model):
            return super().wrap_model(model_wrapper_cfg, model)
        if not self.distributed:
            return revert_sync_batchnorm(model)
        may_skip_some = self.cfg.get("find_unused_parameters", False)
        return MMDistributedDataParallel(
            module=model, device_ids=None, broadcast_buffers=False, find_unused_parameters=may_skip_some
        )

    def build_visualizer(self, visualizer: Any = None) -> Visualizer:
        """Under a config's fixed name, a second run in this process would write into the first's folder."""
        if isinstance(visualizer, Visualizer):
            return visualizer
        settings = visualizer or {
            "type": "mmdet.TrackingVisualizer",
            "vis_backends": [{"type": "LocalVisBackend"}],
        }
        return super().build_visualizer({**settings, "name": self.experiment_name})

    def build_param_scheduler(self, scheduler: Any) -> Any:
        """A run that is cut short may end before a schedule begins, which mmengine would refuse."""
        if isinstance(scheduler, list):
            scheduler = [each for each in scheduler if not isinstance(each, dict) or self._is_reached(each)]
        return super().build_param_scheduler(scheduler)

    def _is_reached(self, schedule: dict[str, Any]) -> bool:
        return schedule.get("begin", 0) < (
            self.max_epochs if schedule.get("by_epoch", True) else self.max_iters
        )

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        logger.addFilter(_is_worth_logging)
        return logger

    def load_checkpoint(self, filename: str, *args: Any, **kwargs: Any) -> dict[str, Any]:
        path = find_checkpoint(filename)
        checkpoint = read_checkpoint(path)
        if self._resume and "message_hub" not in checkpoint:
            raise InputError(f"{filename}: holds weights only, so training cannot resume from it")
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        is_fine_tuning = self._is_training and not self._resume
        load_weights(self._bare_model, checkpoint["state_dict"], path, allow_partial=is_fine_tuning)
        self._has_loaded = True
        # Without the optimiser's state, a resumed run keeps the rate that it has just set.
        if "optimizer" in checkpoint:
            self._loaded_lr_scale = checkpoint.get("meta", {}).get("lr_scale", 1.0)
        self.logger.info(f"Loaded {filename}")
        return checkpoint

    def resume(self, *args: Any, **kwargs: Any) -> None:
        """The checkpoint's learning rate may have been scaled for another number of processes."""
        self._loaded_lr_scale = self.lr_scale
        super().resume(*args, **kwargs)
        change = self.lr_scale / self._loaded_lr_scale
        # The staged loop, which has several optimisers, sets the rate in every iteration.
        if change == 1 or isinstance(self.optim_wrapper, OptimWrapperDict):
            return
        for group in self.optim_wrapper.param_groups:
            group.update({key: group[key] * change for key in ("lr", "initial_lr") if key in group})
        for schedule in self.param_schedulers or ():
            if schedule.param_name == "lr":
                schedule.base_values = [value * change for value in schedule.base_values]
        self.logger.info(f"The checkpoint's learning rate is scaled by {change:.3g} for this run's batch.")

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        with replacing(Path(out_dir) / filename) as partial:
            super().save_checkpoint(out_dir, partial.name, *args, **kwargs)

    @property
    def _uses_cpu(self) -> bool:
        """mmengine would take Apple's GPU, on which our code has never run. ``device="mps"`` asks for it."""
        return get_device() == "cpu" or (get_device() == "mps" and self.cfg.get("device") != "mps")

    @property
    def _bare_model(self) -> nn.Module:
        return self.model.module if is_model_wrapper(self.model) else self.model

    def _share_batch(self) -> None:
        """Keeps the config's batch as nearly as equal shares can. The learning rate follows the rest."""
        batch = self._train_dataloader.get("batch_size", 1)
        share = max(round(batch / self.world_size), 1)
        self._train_dataloader: dict[str, Any] = {**self._train_dataloader, "batch_size": share}
        self.lr_scale = share * self.world_size / batch
        self.auto_scale_lr: dict[str, Any] | None = {"enable": self.lr_scale != 1, "base_batch_size": batch}
        self.logger.info(
            f"The config's batch of {batch} is shared out: {self.world_size} processes take {share} each, "
            f"{share * self.world_size} in all, at {self.lr_scale:.3g} times the config's learning rate."
        )
        # A share is too small for batch statistics of its own. torch can pool them on GPUs only.
        if share < batch and get_device() == "cuda":
            # Unlike mmengine's, timm's conversion keeps the activations inside timm's norm layers.
            convert_sync_batchnorm(self._bare_model)

    def _skip_needless_downloads(self, start: Path) -> None:
        """A trunk that the checkpoint will overwrite needs no pretrained weights."""
        stored = read_checkpoint(start)["state_dict"]
        for name, module in self._bare_model.named_modules():
            if isinstance(module, TimmTrunk) and all(
                key in stored for key, _ in module.named_parameters(name)
            ):
                module.pretrained = False


def _is_worth_logging(record: logging.LogRecord) -> bool:
    return not any(each in record.getMessage() for each in _IDLE_NOTICES)
