"""A RelationTrack as an ONNX file: writing one, and running it with ONNX Runtime."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose
from mmengine.registry import DefaultScope
from torch import Tensor, nn

from ..association.boxes import box_centers
from ..association.records import Detections, View
from ..config_files import is_shipped
from ..errors import InputError
from ..formats.atomic import replacing
from .heads.center_head import BaseCenterHead, worth_keeping
from .mot.relationtrack import RelationTrack
from .network import Network, image_pipeline

_OPSET = 19
_OUTPUTS = ["boxes", "scores", "labels", "embeddings", "point_embeddings"]


class _Graph(nn.Module):
    """From a resized and padded BGR ``image`` (3, H, W) of uint8 and ``points`` (P, 2) to ``_OUTPUTS``."""

    def __init__(self, model: RelationTrack) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: Tensor, points: Tensor) -> tuple[Tensor, ...]:
        preprocessor, head = self.model.data_preprocessor, self.model.detector.bbox_head
        image = (image.flip(0) if preprocessor._channel_conversion else image).float()
        if preprocessor._enable_normalize:
            image = (image - preprocessor.mean.reshape(3, 1, 1)) / preprocessor.std.reshape(3, 1, 1)
        detection_maps, reid_maps = self.model.extract_feat(image[None])
        boxes, scores, labels, centers = head.peaks(detection_maps[0])
        embeddings = self.model.reid_head.predict(reid_maps, torch.cat([centers, points]))
        return boxes, scores, labels, *embeddings.split([centers.shape[0], points.shape[0]])


def is_onnx(path: str | Path | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".onnx"


def export_onnx(cfg: Config, checkpoint: str | Path, out: Path) -> None:
    if not is_onnx(out):
        raise InputError(f"{out}: the export's name must end in .onnx")
    network = Network(cfg, checkpoint, "cpu", "fp32")
    model = network.model
    if not isinstance(model, RelationTrack) or not isinstance(model.detector.bbox_head, BaseCenterHead):
        raise InputError(f"{cfg.filename}: only a RelationTrack with one of our centre heads can be exported")
    blocks = [32 * torch.export.Dim(name, min=2, max=512) for name in ("rows", "columns")]
    shapes = ({1: blocks[0], 2: blocks[1]}, {0: torch.export.Dim("count")})
    example = (torch.zeros(3, 160, 192, dtype=torch.uint8), torch.zeros(5, 2))
    # The exporter reports on its own internals.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Graph(model).eval(),
            example,
            input_names=["image", "points"],
            output_names=_OUTPUTS,
            dynamic_shapes=shapes,
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    program.model.metadata_props.update(
        config=Path(cfg.filename).stem,
        pipeline=_describe_pipeline(cfg),
        fingerprint=network.fingerprint,
        num_classes=str(network.num_classes),
        nms_iou=json.dumps(model.detector.bbox_head.test_cfg["nms_iou"]),
    )
    with replacing(out) as partial:
        partial.write_bytes(program.model_proto.SerializeToString())


def exported_from(path: Any) -> str:
    """The name of the shipped config behind an export."""
    name = _open(Path(path), optimize=False)[1]["config"]
    if not is_shipped(name):
        raise InputError(f"{path}: was exported from your config {name}.py; give that as the model")
    return name


class OnnxNetwork:
    """Stands in for ``Network``, in fp32 on the CPU."""

    def __init__(self, cfg: Config, path: Any, device: str | None, precision: str | None) -> None:
        if precision not in (None, "auto", "fp32"):
            raise InputError(f"{path}: an export runs in fp32, not in {precision}")
        self.session, facts = _open(Path(path), optimize=True)
        if facts["pipeline"] != _describe_pipeline(cfg):
            raise InputError(
                f"{path}: was exported from {facts['config']}, which prepares images differently"
            )
        self.fingerprint = facts["fingerprint"]
        self.num_classes = int(facts["num_classes"])
        self.nms_iou = json.loads(facts["nms_iou"])
        with DefaultScope.overwrite_default_scope("mmdet"):
            self.pipeline = Compose(image_pipeline(cfg.test_dataloader.dataset))

    def look(self, image: np.ndarray, detect: bool) -> tuple[Detections | None, View]:
        packed = self.pipeline({"img": image, "img_id": 0})
        scale = np.tile(np.array(packed["data_samples"][0].scale_factor, dtype=np.float32), 2)

        def run(boxes: np.ndarray) -> list[np.ndarray]:
            scaled = boxes.astype(np.float32) * scale
            return self.session.run(
                None, {"image": packed["inputs"][0].numpy(), "points": box_centers(scaled)}
            )

        view = View(image.shape[1::-1], lambda: image, lambda boxes: run(boxes)[-1], self.fingerprint)
        if not detect:
            return None, view
        boxes, scores, labels, embeddings, _ = run(np.zeros((1, 4)))
        kept = worth_keeping(
            torch.tensor(boxes), torch.tensor(scores), torch.tensor(labels), self.nms_iou
        ).numpy()
        return Detections((boxes / scale).astype(float), scores.astype(float), labels, embeddings)[kept], view


def _describe_pipeline(cfg: Config) -> str:
    return json.dumps(image_pipeline(cfg.test_dataloader.dataset), sort_keys=True, default=str)


def _open(path: Path, optimize: bool) -> tuple[Any, dict[str, str]]:
    import onnxruntime

    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise InputError(f"{path}: not a usable ONNX model ({str(error).splitlines()[0]})") from error
    facts = session.get_modelmeta().custom_metadata_map
    if "fingerprint" not in facts:
        raise InputError(f"{path}: was not written by `mottrack export`")
    return session, facts
