"""An exported RelationTrack, run by ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from mmdet.structures import DetDataSample
from mmengine.config import Config
from torch import Tensor

from ..config_files import is_shipped, load_config
from ..errors import InputError
from ..models.mot.inference import Inference, Outputs
from ..structures import Detections
from .onnx_sessions import open_session
from .preprocessing import Preprocessing, image_steps
from .torch_detector import class_names_of, from_instances


class OnnxDetector:
    """A ``Detector`` on the CPU. ``facts`` are the model's metadata."""

    def __init__(self, cfg: Config, session: onnxruntime.InferenceSession, facts: dict[str, str]) -> None:
        self.fingerprint = facts["fingerprint"]
        self.class_names = class_names_of(
            cfg, int(facts["num_classes"]), json.loads(facts.get("class_names", "null"))
        )
        self.preprocess = Preprocessing(cfg)
        self.inference = _OnnxInference(session, json.loads(facts["nms_iou"]))

    def detect(self, image: np.ndarray) -> Detections:
        return from_instances(self.inference.detect(*self._input(image)))

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return self.inference.embed(*self._input(image), boxes).numpy()

    def _input(self, image: np.ndarray) -> tuple[Tensor, DetDataSample]:
        planes, scale_factor = self.preprocess.unpacked(image)
        return torch.from_numpy(planes), DetDataSample(metainfo={"scale_factor": scale_factor})


class _OnnxInference(Inference):
    def __init__(self, session: onnxruntime.InferenceSession, nms_iou: float | None) -> None:
        self.session = session
        self.nms_iou = nms_iou

    def run(self, image: Tensor, points: Tensor, sample: DetDataSample | None, detect: bool) -> Outputs:
        outputs = self.session.run(None, {"image": image.numpy(), "points": points.numpy()})
        return Outputs(*map(torch.from_numpy, outputs))


def open_export(cfg: Config | None, path: Path, precision: str | None) -> OnnxDetector:
    """Without a config, it takes the shipped one that the file names."""
    session, facts = _open(path)
    if precision not in (None, "auto", own := facts.get("precision", "fp32")):
        raise InputError(f"{path}: this export runs in {own}, not in {precision}")
    cfg = cfg or _shipped_config(path, facts)
    if facts["pipeline"] != describe_pipeline(cfg):
        raise InputError(f"{path}: was exported from {facts['config']}, which prepares images differently")
    return OnnxDetector(cfg, session, facts)


def exported_config(path: Path) -> Config:
    """The shipped config behind an export."""
    return _shipped_config(path, _open(path)[1])


def _shipped_config(path: Path, facts: dict[str, str]) -> Config:
    if not is_shipped(facts["config"]):
        raise InputError(
            f"{path}: was exported from your config {facts['config']}.py; give that as the model"
        )
    return load_config(facts["config"])


def describe_pipeline(cfg: Config) -> str:
    return json.dumps(image_steps(cfg), sort_keys=True, default=str)


def _open(path: Path) -> tuple[onnxruntime.InferenceSession, dict[str, str]]:
    session, facts = open_session(path, torch.get_num_threads())
    if "fingerprint" not in facts:
        raise InputError(f"{path}: was not written by `mottrack export`")
    return session, facts
