"""A checkpoint hook that can be killed at any moment."""

from collections import deque
from pathlib import Path
from typing import Any

from mmdet.registry import HOOKS
from mmengine.dist import is_main_process
from mmengine.fileio import LocalBackend
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from ..formats.atomic import PARTIAL_FILES, replacing


class _PostponedRemovals(LocalBackend):
    def __init__(self) -> None:
        self.paths: list[Path] = []

    def remove(self, filepath: str | Path) -> None:
        self.paths.append(Path(filepath))


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """mmengine's hook deletes old checkpoints before it saves, and rewrites ``last_checkpoint`` in place.
    This one deletes only once the new file and the pointer to it are whole. It takes the same options."""

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        self.file_backend = _PostponedRemovals()
        if is_main_process():
            self.file_backend.paths += Path(self.out_dir).glob(PARTIAL_FILES)
            self._remove_outdated()

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict[str, Any]) -> None:
        name = self.filename_tmpl.format(step)
        outdated = []
        if self.max_keep_ckpts > 0:
            steps = [*(each for each in self.keep_ckpt_ids if each != step), step]
            outdated = steps[: -self.max_keep_ckpts]
            self.keep_ckpt_ids: deque[int] = deque(steps, self.max_keep_ckpts)
            runner.message_hub.update_info("keep_ckpt_ids", list(self.keep_ckpt_ids))
        self.last_ckpt = str(Path(self.out_dir) / name)
        runner.message_hub.update_info("last_ckpt", self.last_ckpt)
        parts = {"save_optimizer": self.save_optimizer, "save_param_scheduler": self.save_param_scheduler}
        runner.save_checkpoint(self.out_dir, name, meta=meta, by_epoch=self.by_epoch, **parts)
        if is_main_process():
            with replacing(Path(runner.work_dir) / "last_checkpoint") as partial:
                partial.write_text(self.last_ckpt)
            self.file_backend.paths += [Path(self.out_dir) / self.filename_tmpl.format(n) for n in outdated]
            self._remove_outdated()

    def _save_best_checkpoint(self, runner: Runner, metrics: dict[str, float]) -> None:
        super()._save_best_checkpoint(runner, metrics)
        self._remove_outdated()

    def _remove_outdated(self) -> None:
        while self.file_backend.paths:
            self.file_backend.paths.pop().unlink(missing_ok=True)
