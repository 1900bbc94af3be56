"""What ``mmcv._ext`` resolves to without compiled ops.

NMS and RoIAlign are always needed. For the focal loss and deformable attention, mmdet has plain code on a
CPU, and asks for the compiled op on a GPU.
"""

from collections.abc import Callable, Sequence
from functools import partial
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
    pooling = partial(_roi_align, rois=rois, **options)
    _fill_gradients([grad_input], pooling, [torch.zeros_like(grad_input)], grad_output)


def sigmoid_focal_loss_forward(
    logits: Tensor, labels: Tensor, weight: Tensor, output: Tensor, **options: Any
) -> None:
    output.copy_(_focal_loss(logits, labels, weight, **options))


def sigmoid_focal_loss_backward(
    logits: Tensor, labels: Tensor, weight: Tensor, grad_input: Tensor, **options: Any
) -> None:
    loss = partial(_focal_loss, labels=labels, weight=weight, **options)
    _fill_gradients([grad_input], loss, [logits.float()], torch.ones_like(logits, dtype=torch.float32))


def ms_deform_attn_forward(
    value: Tensor, shapes: Tensor, starts: Tensor, places: Tensor, weights: Tensor, **_: Any
) -> Tensor:
    from mmcv.ops.multi_scale_deform_attn import multi_scale_deformable_attn_pytorch

    return multi_scale_deformable_attn_pytorch(value, shapes, places, weights)


def ms_deform_attn_backward(
    value: Tensor, shapes: Tensor, starts: Tensor, places: Tensor, weights: Tensor, *grads: Tensor, **_: Any
) -> None:
    def attention(value: Tensor, places: Tensor, weights: Tensor) -> Tensor:
        return ms_deform_attn_forward(value, shapes, starts, places, weights)

    _fill_gradients(grads[1:], attention, [value, places, weights], grads[0])


def _fill_gradients(
    targets: Sequence[Tensor], function: Callable[..., Tensor], inputs: Sequence[Tensor], grad_output: Tensor
) -> None:
    with torch.enable_grad():
        leaves = [each.detach().requires_grad_() for each in inputs]
        gradients = torch.autograd.grad(function(*leaves), leaves, grad_output)
    for target, gradient in zip(targets, gradients, strict=True):
        target.copy_(gradient)


def _focal_loss(logits: Tensor, labels: Tensor, weight: Tensor, gamma: float, alpha: float) -> Tensor:
    """A label beyond the last class is the background."""
    if weight.numel():
        _refuse("sigmoid_focal_loss with class weights")
    is_class = labels[:, None] == torch.arange(logits.shape[1], device=labels.device)
    return torchvision.ops.sigmoid_focal_loss(logits.float(), is_class.float(), alpha, gamma)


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
        "mottrack-plugin stands in only for a few"
    )


def __getattr__(name: str) -> Callable[..., NoReturn]:
    # mmcv checks on import that every op exists, so the refusal has to wait for the call.
    if name.startswith("__"):
        raise AttributeError(name)
    return lambda *args, **kwargs: _refuse(name)
