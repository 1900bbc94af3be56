"""A few training steps and frames on a device, against the same on the CPU in fp32."""

import platform
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import mmcv
import mmdet
import mmengine
import numpy as np
import torch
from mmdet.registry import MODELS
from mmengine.config import Config
from mmengine.logging import MMLogger
from mmengine.optim import build_optim_wrapper
from mmengine.registry import DefaultScope
from mmengine.runner import Runner, set_random_seed

from .. import quiet_mmdet  # noqa: F401
from ..config_files import load_config
from ..datasets.walkers import write_scene
from ..errors import InputError
from ..formats.images import read_image
from ..formats.sequence import read_sequence
from ..models.checkpoints import write_checkpoint
from ..models.precision import computing_in, native_precisions
from ..perception.detectors import load_detector
from ..perception.scorers import OWN
from .tracker import Tracker

Item = TypeVar("Item")
# The values that a job computes on a device in a precision, and the seconds that a step of it takes.
Job = Callable[[torch.device, str], tuple[np.ndarray, float]]
# Each image with its true boxes.
Frames = list[tuple[np.ndarray, np.ndarray]]

_STEPS, _FRAMES, _BATCH, _PEAKS, _SCENE_LENGTH = 4, 6, 2, 20, 60
# The largest relative difference that rounding explains. A GPU's fp32 convolutions keep only 10 bits.
_LIMITS = {"fp32": 0.02, "bf16": 0.1, "fp16": 0.1}
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Finding:
    """``difference`` is the norm of the difference from the CPU's values, as a share of their norm."""

    job: str
    precision: str
    cpu_seconds: float
    seconds: float = np.nan
    difference: float = np.nan
    error: str = ""

    @property
    def passed(self) -> bool:
        return self.difference <= _LIMITS[self.precision]


def describe_machine(device: torch.device) -> dict[str, str]:
    facts = {"device": str(device), "system": platform.platform(), "Python": platform.python_version()}
    if device.type == "cuda":
        facts["device"] += f", {torch.cuda.get_device_name(device)}"
        facts |= {"CUDA": str(torch.version.cuda), "cuDNN": str(torch.backends.cudnn.version())}
    facts |= {name: version(name) for name in ("mottrack-plugin", "torch", "torchvision", "timm", "numpy")}
    # These come under several distribution names.
    return facts | {each.__name__: each.__version__ for each in (mmengine, mmcv, mmdet)}


def check_device(device: torch.device, models: Sequence[str]) -> Iterator[Finding]:
    """``models`` are configs of RelationTrack. They start from random weights, so nothing is downloaded."""
    configs = [load_config(each) for each in models]
    for cfg in configs:
        if "reid_head" not in cfg.get("model", {}):
            raise InputError(f"{cfg.filename}: is not a config of RelationTrack")
    with TemporaryDirectory() as name:
        scene = Path(name) / "train" / "scene"
        write_scene(scene, 0, _SCENE_LENGTH)
        frames = _frames(scene)
        for cfg in configs:
            training = _Training(cfg, scene)
            yield from _compare(f"{Path(cfg.filename).stem}, training step", training, device)
            detecting = partial(_detect, training.cfg, training.save(Path(name)), frames)
            yield from _compare(f"{Path(cfg.filename).stem}, frame", detecting, device)
        for tracker in ("fusion", "blstm"):
            yield from _compare(f"{tracker} on given boxes, frame", partial(_track, tracker, frames), device)


def _compare(title: str, job: Job, device: torch.device) -> Iterator[Finding]:
    expected, cpu_seconds = job(_CPU, "fp32")
    for precision in native_precisions(device):
        try:
            values, seconds = job(device, precision)
            difference = np.linalg.norm(values - expected) / np.linalg.norm(expected)
        except Exception as error:  # Whatever a device raises belongs in the report.
            yield Finding(title, precision, cpu_seconds, error=f"{type(error).__name__}: {error}")
        else:
            yield Finding(title, precision, cpu_seconds, seconds, float(difference))


class _Training:
    """A job that gives each step's loss. Every call starts from the same weights and batches."""

    def __init__(self, cfg: Config, scene: Path) -> None:
        self.cfg = cfg = deepcopy(cfg)
        cfg.model.detector.backbone.pretrained = False
        cfg.model.detector.test_cfg.update(score_thr=0.0, max_per_img=_PEAKS, nms_iou=None)
        pipeline = cfg.train_dataloader.dataset.pipeline
        dataset = dict(type="MOTSequenceDataset", data_root=str(scene.parents[1]), pipeline=pipeline)
        set_random_seed(0)
        # `init_weights` would log every parameter.
        MMLogger.get_instance(__name__, log_level="ERROR")
        with DefaultScope.overwrite_default_scope("mmdet"):
            loader = Runner.build_dataloader(
                dict(batch_size=_BATCH, sampler=dict(type="DefaultSampler"), dataset=dataset), seed=0
            )
            self._batches = list(islice(loader, _STEPS))
            self._model = self._trained = MODELS.build(cfg.model)
        self._model.init_weights()
        self._model.reid_head.loss_identity.reset(loader.dataset.metainfo["num_identities"])

    def __call__(self, device: torch.device, precision: str) -> tuple[np.ndarray, float]:
        model = deepcopy(self._model).to(device).train()
        # fp16 needs its loss scaled, which mmengine's wrapper does.
        kind = "AmpOptimWrapper" if precision == "fp16" else "OptimWrapper"
        with DefaultScope.overwrite_default_scope("mmdet"):
            wrapper = build_optim_wrapper(model, {**self.cfg.optim_wrapper, "type": kind})

        def step(batch: dict[str, Any]) -> list[float]:
            autocast = nullcontext() if precision == "fp16" else computing_in(precision, device)
            with wrapper.optim_context(model), autocast:
                loss = model(**model.data_preprocessor(batch, True), mode="loss")["loss"]
            wrapper.update_params(loss)
            return [loss.item()]

        found = _timed(step, deepcopy(self._batches))
        if self._trained is self._model:
            self._trained = model
        return found

    def save(self, folder: Path) -> Path:
        """The weights that the first call ended with."""
        write_checkpoint({"state_dict": self._trained.state_dict()}, checkpoint := folder / "model.pth")
        return checkpoint


def _detect(
    cfg: Config, checkpoint: Path, frames: Frames, device: torch.device, precision: str
) -> tuple[np.ndarray, float]:
    """The best scores, and the embeddings at the true boxes. Which of two like peaks wins is chance."""
    detector = load_detector(cfg, checkpoint, str(device), precision)
    scores, seconds = _timed(lambda frame: np.sort(detector.detect(frame[0]).scores), frames)
    embeddings = np.ravel(detector.embed(*frames[0]))  # type: ignore[arg-type]
    return np.append(scores, embeddings), seconds


def _track(name: str, frames: Frames, device: torch.device, precision: str) -> tuple[np.ndarray, float]:
    """Each frame's tracked boxes as shares of the image's width, and the scorer's embeddings."""
    tracker = Tracker(tracker=name, device=str(device), precision=precision)

    def step(frame: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        image, boxes = frame
        prepared = tracker.prepare(image, np.column_stack([boxes, np.ones(len(boxes))]))
        return np.append(tracker.track(prepared).boxes / image.shape[1], prepared.features[OWN])

    return _timed(step, frames)


def _frames(scene: Path) -> Frames:
    sequence = read_sequence(scene)
    truth = sequence.read_ground_truth()
    return [(read_image(sequence.images[n]), truth.at(n).boxes) for n in range(1, _FRAMES + 1)]


def _timed(step: Callable[[Item], Any], items: Iterable[Item]) -> tuple[np.ndarray, float]:
    """All the values, and the least time, which leaves out the first step's preparations."""
    values, seconds = [], []
    for item in items:
        start = time.perf_counter()
        values.append(step(item))
        seconds.append(time.perf_counter() - start)
    return np.concatenate(values), min(seconds)
