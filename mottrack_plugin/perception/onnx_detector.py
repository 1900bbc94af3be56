"""An exported RelationTrack, run by ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
from mmengine.config import Config

from ..config_files import is_shipped, load_config
from ..devices import cpu_threads
from ..errors import InputError
from ..structures import Detections
from ..structures.peaks import Peaks, points_to_embed, surviving_detections
from .detectors import class_names_of
from .onnx_sessions import open_session
from .preprocessing import Preprocessing, image_steps


class OnnxDetector:
    """A ``Detector`` on the CPU. ``facts`` are the model's metadata."""

    def __init__(self, cfg: Config, session: onnxruntime.InferenceSession, facts: dict[str, str]) -> None:
        self.fingerprint = facts["fingerprint"]
        self.class_names = class_names_of(
            cfg, int(facts["num_classes"]), json.loads(facts.get("class_names", "null"))
        )
        self.preprocess = Preprocessing(cfg)
        self._session, self._nms_iou = session, json.loads(facts["nms_iou"])

    def detect(self, image: np.ndarray) -> Detections:
        planes, factors = self.preprocess.unpacked(image)
        return surviving_detections(self._run(planes, np.zeros((1, 2), np.float32)), factors, self._nms_iou)

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        planes, factors = self.preprocess.unpacked(image)
        return self._run(planes, points_to_embed(boxes, factors)).point_embeddings

    def _run(self, planes: np.ndarray, points: np.ndarray) -> Peaks[np.ndarray]:
        return Peaks(*self._session.run(None, {"image": planes, "points": points}))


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
    session, facts = open_session(path, cpu_threads())
    if "fingerprint" not in facts:
        raise InputError(f"{path}: was not written by `mottrack export`")
    return session, facts
