"""What ``mmcv._ext`` resolves to without compiled ops: NMS and RoIAlign from torchvision."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
import torchvision
from torch import Tensor

_AVERAGE_POOLING = 1


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    grown = boxes.float() + boxes.new_tensor([0, 0, offset, offset])
    return torchvision.ops.nms(grown, scores.float(), iou_threshold)


def roi_align_forward(
    features: Tensor, rois: Tensor, output: Tensor, argmax_y: Tensor, argmax_x: Tensor, **options: Any
) -> None:
    output.copy_(_roi_align(features, rois, **options))


def roi_align_backward(
    grad_output: Tensor, rois: Tensor, argmax_y: Tensor, argmax_x: Tensor, grad_input: Tensor, **options: Any
) -> None:
    # Average pooling is linear, so its gradient is the same at any input.
    with torch.enable_grad():
        features = torch.zeros_like(grad_input, requires_grad=True)
        (gradient,) = torch.autograd.grad(_roi_align(features, rois, **options), features, grad_output)
    grad_input.copy_(gradient)


def _roi_align(
    features: Tensor,
    rois: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> Tensor:
    if pool_mode != _AVERAGE_POOLING:
        _refuse("roi_align with max pooling")
    size = (aligned_height, aligned_width)
    return torchvision.ops.roi_align(features, rois, size, spatial_scale, sampling_ratio, aligned)


def _refuse(name: str) -> NoReturn:
    raise NotImplementedError(
        f"mmcv's op '{name}' needs an mmcv with compiled ops; this one has none, and "
        "mottrack-plugin stands in only for nms and roi_align"
    )


def __getattr__(name: str) -> Callable[..., NoReturn]:
    # mmcv checks on import that every op exists, so the refusal has to wait for the call.
    if name.startswith("__"):
        raise AttributeError(name)
    return lambda *args, **kwargs: _refuse(name)
