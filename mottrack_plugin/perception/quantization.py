"""A RelationTrack's dense convolutions in int8, for ONNX Runtime.

Activations take 8 bits and weights 7. Processors without VNNI add two products in 16 bits, and with
8-bit weights that sum can saturate; 2 * 255 * 64 cannot.
"""

import logging
from collections.abc import Iterable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, CalibrationMethod, QuantType, quantize_static
from torch import Tensor, nn
from torch.nn import functional

from ..models.necks.top_down import TopDownNeck
from .torch_detector import TorchDetector

_LARGEST_WEIGHT = 64
# Rounding with care takes time in the cube of a filter's size, and large filters average their errors away.
_MAX_CAREFUL_FILTER = 1200
_PATCHES_FOR_AN_IMAGE = 4000
_DAMPING = 0.01
# A range that leaves out the rarest values halves the error of one from the minimum to the maximum.
_RANGE_PERCENTILE = 99.999
# These run on 8-bit values too, where they stand between two quantised convolutions.
_PASSING_OPS = ("Relu", "Add", "MaxPool", "Resize", "Transpose", "Concat", "Reshape")


def dense_convolutions(model: nn.Module) -> dict[str, nn.Conv2d]:
    """By name, the convolutions that are worth quantising.

    A trunk with depthwise convolutions is left out: in int8 it is no faster, and far less exact.
    """
    detector = model.get_submodule("detector")
    trunk = [each for each in detector.get_submodule("backbone").modules() if isinstance(each, nn.Conv2d)]
    necks = [each for neck in detector.modules() if isinstance(neck, TopDownNeck) for each in neck.modules()]
    chosen = {*necks, detector.get_submodule("bbox_head.heatmap.hidden")}
    chosen |= set(trunk) if all(each.groups == 1 for each in trunk) else set()
    return {
        name: each for name, each in model.named_modules() if each in chosen and isinstance(each, nn.Conv2d)
    }


def widen_stem(model: nn.Module) -> None:
    """Give the first convolution a fourth channel of zeros, as ONNX Runtime's quick kernel needs."""
    for layer in dense_convolutions(model).values():
        if layer.in_channels == 3:
            layer.weight, layer.in_channels = nn.Parameter(_with_fourth_channel(layer.weight.detach())), 4
            layer.register_forward_pre_hook(lambda _, inputs: _with_fourth_channel(inputs[0]))


def _with_fourth_channel(tensor: Tensor) -> Tensor:
    return torch.cat([tensor, torch.zeros_like(tensor[:, :1])], dim=1)


@torch.no_grad()
def round_weights(detector: TorchDetector, images: Iterable[np.ndarray]) -> None:
    """Move the small filters' weights onto the 7-bit grid, so that their outputs change least."""
    layers = [
        each
        for each in dense_convolutions(detector.model).values()
        if each.weight[0].numel() <= _MAX_CAREFUL_FILTER
    ]
    moments: dict[nn.Module, Tensor] = {}

    def observe(layer: nn.Conv2d, inputs: tuple[Tensor]) -> None:
        stride = max(round((inputs[0][0, 0].numel() / _PATCHES_FOR_AN_IMAGE) ** 0.5), 1)
        patches = functional.unfold(inputs[0], layer.kernel_size, stride=stride)[0].double()
        moments[layer] = moments.get(layer, 0) + patches @ patches.T

    hooks = [each.register_forward_pre_hook(observe) for each in layers]
    for image in images:
        detector.detect(image)
    for hook in hooks:
        hook.remove()
    for observed, moment in moments.items():
        weight = observed.get_parameter("weight")
        weight.copy_(round_with_feedback(weight.flatten(1).double(), moment).reshape(weight.shape))


def round_with_feedback(weights: Tensor, moments: Tensor) -> Tensor:
    """Round ``weights`` (outputs, inputs) a column at a time, and let the later columns make up each error.

    With the inputs' second ``moments`` H = E[x x^T], and U the upper Cholesky factor of H's inverse, the
    output changes least if column j's error e moves column k by -e U_jk / U_jj. This is GPTQ's rule.
    """
    weights, largest = weights.clone(), weights.abs().max(dim=1)
    steps = largest.values.clamp(min=torch.finfo(torch.float32).tiny) / _LARGEST_WEIGHT
    extremes = weights.gather(1, largest.indices[:, None])[:, 0]
    damping = _DAMPING * moments.diagonal().mean().clamp(min=1e-9) * torch.eye(len(moments))
    factor = torch.linalg.cholesky(torch.linalg.inv(moments + damping), upper=True)
    for j in range(weights.shape[1]):
        rounded = (weights[:, j] / steps).round().clamp(-_LARGEST_WEIGHT, _LARGEST_WEIGHT) * steps
        # A filter's largest weight sets its grid, so that one stays.
        rounded = torch.where(largest.indices == j, extremes, rounded)
        weights[:, j:].addr_(rounded - weights[:, j], factor[j, j:] / factor[j, j])
    return weights


def quantize(model: onnx.ModelProto, weight_names: set[str], inputs: Iterable[np.ndarray]) -> onnx.ModelProto:
    """The model with the convolutions of these weights in int8. ``inputs`` give the activations' ranges."""
    chosen = []
    outputs: set[str] = set()
    for node in model.graph.node:
        is_convolution = node.op_type == "Conv" and node.input[1] in weight_names
        operands = node.input if node.op_type in ("Add", "Concat") else node.input[:1]
        if is_convolution or (node.op_type in _PASSING_OPS and outputs.issuperset(operands)):
            chosen.append(node.name)
            outputs.update(node.output)
    # The quantiser advises on the root logger, and prints its progress.
    logging.disable(logging.WARNING)
    try:
        with TemporaryDirectory() as folder, redirect_stdout(StringIO()):
            path = Path(folder) / "int8.onnx"
            quantize_static(
                model,
                path,
                _Feeds(inputs),
                op_types_to_quantize=["Conv", *_PASSING_OPS],
                nodes_to_quantize=chosen,
                per_channel=True,
                reduce_range=True,
                activation_type=QuantType.QUInt8,
                calibrate_method=CalibrationMethod.Percentile,
                extra_options={
                    "CalibPercentile": _RANGE_PERCENTILE,
                    # One image at a time, or all their activations would be in memory together.
                    "CalibStridedMinMax": 1,
                    # Symmetric ranges fail on the empty tensors of an image without objects.
                    "CalibTensorRangeSymmetric": False,
                },
            )
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)


class _Feeds(CalibrationDataReader):
    def __init__(self, inputs: Iterable[np.ndarray]) -> None:
        self._all = [{"image": each, "points": np.zeros((1, 2), np.float32)} for each in inputs]
        self.set_range(0, len(self))

    def __len__(self) -> int:
        return len(self._all)

    def set_range(self, start_index: int, end_index: int) -> None:
        self._feeds = iter(self._all[start_index:end_index])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)
