"""mmengine's Runner, made careful about checkpoints."""

from pathlib import Path
from typing import Any

from mmdet.registry import RUNNERS
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner, find_latest_checkpoint
from torch import nn

from ..errors import InputError
from ..formats.atomic import replacing
from ..models.backbones.timm_backbone import TimmTrunk
from ..models.checkpoints import drop_log_history, load_weights, read_checkpoint


class _DropLogHistory(Hook):
    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        drop_log_history(checkpoint)


@RUNNERS.register_module()
class TrackingRunner(Runner):
    """Loads checkpoints without running code, writes them whole, and never tests random weights."""

    _is_training = False

    def train(self) -> nn.Module:
        self._is_training = True
        self.register_hook(_DropLogHistory())
        start = self._load_from or (find_latest_checkpoint(self.work_dir) if self._resume else None)
        if start is not None:
            self._skip_needless_downloads(Path(start))
        return super().train()

    def test(self) -> dict[str, float]:
        if self._load_from is None and not self._has_loaded and not self._is_training:
            raise InputError("testing needs a checkpoint; without one the model's weights are random")
        return super().test()

    def load_checkpoint(self, filename: str, *args: Any, **kwargs: Any) -> dict[str, Any]:
        checkpoint = read_checkpoint(Path(filename))
        if self._resume and "message_hub" not in checkpoint:
            raise InputError(f"{filename}: holds weights only, so training cannot resume from it")
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        is_fine_tuning = self._is_training and not self._resume
        load_weights(self._bare_model, checkpoint["state_dict"], Path(filename), allow_partial=is_fine_tuning)
        self._has_loaded = True
        self.logger.info(f"Loaded {filename}")
        return checkpoint

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        with replacing(Path(out_dir) / filename) as partial:
            super().save_checkpoint(out_dir, partial.name, *args, **kwargs)

    @property
    def _bare_model(self) -> nn.Module:
        return self.model.module if is_model_wrapper(self.model) else self.model

    def _skip_needless_downloads(self, start: Path) -> None:
        """A trunk that the checkpoint will overwrite needs no pretrained weights."""
        stored = read_checkpoint(start)["state_dict"]
        for name, module in self._bare_model.named_modules():
            if isinstance(module, TimmTrunk) and all(
                key in stored for key, _ in module.named_parameters(name)
            ):
                module.pretrained = False
