"""Setting up mmengine's Runner for training and testing."""

import gc
from pathlib import Path
from typing import Any

import torch

# Its default arguments would hold the process group for good, if it were imported while there is one.
import torch.distributed.nn
from mmdet.registry import RUNNERS
from mmengine.config import Config
from mmengine.dist import is_distributed
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from .. import quiet_mmdet  # noqa: F401
from ..adapters.mmdet_settings import checked_arguments, tracker_class
from ..config_files import find_checkpoint, load_config, without_scope
from ..errors import InputError
from ..pipeline import PRESETS


def prepare_config(
    config: str | Path,
    work_dir: Path | None = None,
    data_root: Path | None = None,
    options: dict[str, Any] | None = None,
    launcher: str = "none",
) -> Config:
    """The config with the command line's changes."""
    cfg = load_config(config)
    if data_root is not None:
        for name in ("train", "val", "test"):
            _set_data_root([cfg.get(f"{name}_dataloader"), cfg.get(f"{name}_evaluator")], str(data_root))
    cfg.merge_from_dict(options or {})
    cfg.launcher = launcher
    cfg.work_dir = str(work_dir or cfg.get("work_dir") or Path("work_dirs") / Path(cfg.filename).stem)
    return cfg


def run_training(cfg: Config, resume: bool | str = False, amp: bool = False) -> Runner:
    """``resume`` may name a checkpoint, in place of the work folder's last."""
    if amp:
        cfg.optim_wrapper.type = "AmpOptimWrapper" if torch.cuda.is_available() else "BF16OptimWrapper"
    if isinstance(resume, str):
        cfg.resume, cfg.load_from = True, resume
    elif resume:
        # A fine-tuning run resumes from its own checkpoint; only before the first one from load_from.
        cfg.resume = (Path(cfg.work_dir) / "last_checkpoint").exists()
        cfg.load_from = None if cfg.resume else cfg.get("load_from")
    runner = _build_runner(cfg)
    if resume and not cfg.resume:
        runner.logger.warning(
            f"No checkpoint to resume in {cfg.work_dir}; training starts from the beginning."
        )
    runner.train()
    _unwrap_model(runner)
    return runner


def scale_learning_rate(cfg: Config) -> None:
    """As mmdet's ``--auto-scale-lr``. Our recipes have no ``auto_scale_lr``, and do it by themselves."""
    if "auto_scale_lr" in cfg:
        if "base_batch_size" not in cfg.auto_scale_lr:
            raise InputError(f"{cfg.filename}: --auto-scale-lr needs auto_scale_lr.base_batch_size")
        cfg.auto_scale_lr.enable = True


def draw_tracks(cfg: Config, folder: str | None, show: bool, wait_time: float) -> None:
    """As mmdet's ``--show-dir`` and ``--show``, but of every frame unless the config says otherwise."""
    hooks = cfg.setdefault("default_hooks", {})
    hook = {"type": "TrackVisualizationHook", **(hooks.get("visualization") or {})}
    if hook["type"] == "TrackVisualizationHook":
        hook = {"frame_interval": 1, "score_thr": 0.0} | hook
    hook |= {"draw": True, "show": show, "wait_time": wait_time}
    cfg.default_hooks.visualization = hook | ({} if folder is None else {"test_out_dir": folder})


def run_test(cfg: Config, checkpoint: Path, amp: bool = False) -> dict[str, float]:
    """Track and score the test dataloader. Result files go to ``results`` in the work folder."""
    if not find_checkpoint(checkpoint).is_file():
        raise InputError(f"{checkpoint}: no such checkpoint")
    cfg.load_from, cfg.resume = str(checkpoint), False
    if amp and torch.cuda.is_available():
        cfg.test_cfg.fp16 = True
    evaluators = cfg.test_evaluator if isinstance(cfg.test_evaluator, list) else [cfg.test_evaluator]
    for evaluator in evaluators:
        if evaluator.get("type") == "TrackingMetric":
            evaluator.setdefault("out_dir", str(Path(cfg.work_dir) / "results"))
    runner = _build_runner(cfg)
    metrics = runner.test()
    _unwrap_model(runner)
    return metrics


def leave_process_group() -> None:
    """Call it last. gloo's threads can abort a process that exits while they are still alive."""
    if is_distributed():
        # They end only when nothing holds the group, as a model's wrapper does until it is collected.
        gc.collect()
        torch.distributed.destroy_process_group()


def _unwrap_model(runner: Runner) -> None:
    if is_model_wrapper(runner.model):
        runner.model = runner.model.module


def _build_runner(cfg: Config) -> Runner:
    _check_mmdet_tracker(cfg)
    if "runner_type" not in cfg:
        # A stock config's batch size is meant for each process.
        cfg.setdefault("auto_scale_lr", {"enable": False})
        cfg.runner_type = "TrackingRunner"
    saving = cfg.get("default_hooks", {}).get("checkpoint")
    if saving and saving.get("type") == "CheckpointHook":
        saving["type"] = "SafeCheckpointHook"
    return RUNNERS.build(cfg)


def _check_mmdet_tracker(cfg: Config) -> None:
    """Our own trackers check their settings when they are built."""
    settings = without_scope(cfg.get("model", {}).get("tracker") or {})
    if settings and (kind := settings.pop("type", None)) not in PRESETS:
        cfg.model.tracker.update(checked_arguments(tracker_class(kind), settings))


def _set_data_root(node: object, data_root: str) -> None:
    if isinstance(node, dict):
        if "data_root" in node:
            node["data_root"] = data_root
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _set_data_root(child, data_root)
