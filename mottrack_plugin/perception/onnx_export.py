"""Writing a RelationTrack as an ONNX file."""

import json
from pathlib import Path

import onnx
import torch
from mmengine.config import Config
from torch import Tensor, nn

from ..config_files import weights_file
from ..errors import InputError, require_choice
from ..formats.atomic import replacing
from ..models.heads.center_head import BaseCenterHead
from ..models.mot.inference import TorchInference
from ..structures.peaks import Peaks
from .calibration import calibration_images
from .int8_models import origin_of
from .onnx_detector import describe_pipeline
from .onnx_tracing import trace
from .quantization import dense_convolutions, quantize, round_weights, widen_stem
from .torch_detector import TorchDetector

# An input's sides are so many blocks of 32 pixels.
_BLOCK, _MIN_BLOCKS, _MAX_BLOCKS = 32, 2, 512


class _Graph(nn.Module):
    """From a resized and padded BGR ``image`` (3, H, W) of uint8 and ``points`` (P, 2) to ``Peaks``."""

    def __init__(self, inference: TorchInference) -> None:
        super().__init__()
        self.inference = inference
        self.model = inference.model

    def forward(self, image: Tensor, points: Tensor) -> tuple[Tensor, ...]:
        # mmdet's data preprocessor cannot be traced, and has no public view of its settings.
        preprocessor = self.model.data_preprocessor
        image = (image.flip(0) if preprocessor._channel_conversion else image).float()
        if preprocessor._enable_normalize:
            image = (image - preprocessor.mean.reshape(3, 1, 1)) / preprocessor.std.reshape(3, 1, 1)
        return tuple(self.inference.run(image, points, None))


def export_onnx(
    cfg: Config, checkpoint: str | Path, out: Path, precision: str = "fp32", calibration: Path | None = None
) -> None:
    content = to_onnx(cfg, checkpoint, precision, calibration).SerializeToString()
    with replacing(out) as partial:
        partial.write_bytes(content)


def to_onnx(
    cfg: Config, checkpoint: str | Path | None, precision: str, calibration: Path | None = None
) -> onnx.ModelProto:
    """In ``fp32`` or ``int8``. The latter's ranges come from ``calibration``, or from simulation."""
    require_choice("precision", precision, ("fp32", "int8"))
    detector = TorchDetector(cfg, checkpoint, "cpu", "fp32")
    inference = detector.inference
    if inference is None or not isinstance(inference.head, BaseCenterHead):
        raise InputError(f"{cfg.filename}: only a RelationTrack with one of our centre heads can be exported")
    if precision == "int8":
        images = calibration_images(calibration)
        round_weights(detector, images)
        widen_stem(detector.model)
        weights = {f"model.{name}.weight" for name in dense_convolutions(detector.model)}
        model = quantize(
            _trace(inference), weights, (detector.preprocess(each)["inputs"][0][0].numpy() for each in images)
        )
    else:
        model = _trace(inference)
    facts = {
        "config": Path(cfg.filename).stem,
        "pipeline": describe_pipeline(cfg),
        "fingerprint": detector.fingerprint,
        "num_classes": str(len(detector.class_names)),
        "class_names": json.dumps(detector.class_names),
        "nms_iou": json.dumps(inference.nms_iou),
        "precision": precision,
        "origin": origin_of(cfg, weights_file(cfg, checkpoint)),
    }
    onnx.helper.set_model_props(model, facts)
    return model


def _trace(inference: TorchInference) -> onnx.ModelProto:
    rows, columns = (
        _BLOCK * torch.export.Dim(name, min=_MIN_BLOCKS, max=_MAX_BLOCKS) for name in ("rows", "columns")
    )
    example = {
        "image": torch.zeros(3, 5 * _BLOCK, 6 * _BLOCK, dtype=torch.uint8),
        "points": torch.zeros(5, 2),
    }
    shapes = ({1: rows, 2: columns}, {0: torch.export.Dim("count")})
    return trace(_Graph(inference), example, shapes, Peaks._fields)
