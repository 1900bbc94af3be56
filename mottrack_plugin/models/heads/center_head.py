"""FairMOT's detection head: objects are peaks of a heatmap, and their boxes are read there.

Shapes: B images, C channels, H x W cells, N objects.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn import functional
from torchvision.ops import batched_nms

from ..layers.branch import Branch
from ..layers.sampling import xy_of
from .center_targets import CenterTargets, corner_radius, draw_gaussians

# An ignored box is drawn just under 1: no positive, and almost no penalty for finding it.
_IGNORED_PEAK = 0.99


class BaseCenterHead(BaseModule):
    """The heatmap and its peaks. Subclasses shape the Gaussians and supply the boxes.

    ``test_cfg`` takes ``score_thr``, ``max_per_img``, ``nms_iou`` to suppress overlapping boxes, and
    ``score_power``, to which the surviving peaks are raised: the focal loss leaves them underconfident.

    ``num_classes`` need not be stated: a checkpoint brings its own, and ``IdentityCountHook`` the data's.
    """

    def __init__(
        self,
        in_channels: int,
        num_classes: int = 1,
        heatmap_channels: int = 256,
        heatmap_bias: float = -2.19,
        stride: int = 4,
        loss_heatmap: dict[str, Any] | None = None,
        train_cfg: dict[str, Any] | None = None,
        test_cfg: dict[str, Any] | None = None,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.num_classes = num_classes
        self.stride = stride
        self.test_cfg: dict[str, Any] = {
            "score_thr": 0.05,
            "max_per_img": 500,
            "nms_iou": None,
            "score_power": 1,
        }
        self.test_cfg.update(test_cfg or {})
        self.heatmap = Branch(in_channels, heatmap_channels, num_classes, bias=heatmap_bias)
        self.loss_heatmap = MODELS.build(loss_heatmap or {"type": "mmdet.CenterFocalLoss"})

    def set_classes(self, count: int) -> None:
        """Start each class as a copy of the first, inside the parameters that an optimiser may hold."""
        for parameter in self.heatmap.output.parameters():
            parameter.data, parameter.grad = parameter.data[[0] * count], None
        self.num_classes = self.heatmap.output.out_channels = count

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *args: Any) -> None:
        stored = state_dict.get(f"{prefix}heatmap.output.bias")
        if stored is not None and len(stored) != self.num_classes:
            self.set_classes(len(stored))
        super()._load_from_state_dict(state_dict, prefix, *args)

    def gaussian_shapes(self, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """Radii and sigmas, each (N, 2: x, y), for boxes of ``sizes`` in cells."""
        raise NotImplementedError

    def boxes_at(self, features: Tensor, cells: Tensor) -> Tensor:
        """The boxes (N, 4) that the given cells predict, in cells."""
        raise NotImplementedError

    def box_losses(self, features: Tensor, targets: CenterTargets) -> dict[str, Tensor]:
        raise NotImplementedError

    def loss(self, levels: Sequence[Tensor], samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        features = levels[0]
        logits = self.heatmap(features)
        heatmap = logits.new_zeros(logits.shape)
        targets = CenterTargets.of([sample.gt_instances for sample in samples], self.stride, features)
        draw_gaussians(heatmap, targets, *self.gaussian_shapes(targets.sizes), peak=1.0)
        if all("bboxes" in sample.get("ignored_instances", ()) for sample in samples):
            ignored = CenterTargets.of(
                [sample.ignored_instances for sample in samples], self.stride, features
            )
            draw_gaussians(heatmap, ignored, *self.gaussian_shapes(ignored.sizes), peak=_IGNORED_PEAK)
        return {"loss_heatmap": self.loss_heatmap(logits, heatmap), **self.box_losses(features, targets)}

    def predict(
        self, levels: Sequence[Tensor], samples: Sequence[DetDataSample], rescale: bool = False
    ) -> list[InstanceData]:
        """Each image's ``bboxes`` (not clipped), ``scores``, ``labels`` and their peaks' ``centers``."""
        predictions = [self._detect(features) for features in levels[0].split(1)]
        if rescale:
            for instances, sample in zip(predictions, samples, strict=True):
                scale = instances.bboxes.new_tensor(sample.scale_factor)
                instances.bboxes, instances.centers = (
                    instances.bboxes / scale.repeat(2),
                    instances.centers / scale,
                )
        return predictions

    def peaks(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """One image's best peaks, before NMS: boxes, scores, labels and centres."""
        logits = self.heatmap(features)
        heatmap = (logits.sigmoid() * (logits == functional.max_pool2d(logits, 3, stride=1, padding=1)))[0]
        places = (heatmap > self.test_cfg["score_thr"]).nonzero()
        count = torch.sym_min(places.shape[0], self.test_cfg["max_per_img"])
        scores, order = heatmap[places.unbind(dim=1)].topk(count)
        labels, y, x = places[order].unbind(dim=1)
        boxes = self.boxes_at(features, torch.stack([torch.zeros_like(x), y, x], dim=1)) * self.stride
        centers = (torch.stack([x, y], dim=1) + 0.5) * self.stride
        return boxes, scores ** self.test_cfg["score_power"], labels, centers

    def _detect(self, features: Tensor) -> InstanceData:
        boxes, scores, labels, centers = self.peaks(features)
        instances = InstanceData(bboxes=boxes, scores=scores, labels=labels, centers=centers)
        instances = instances[(boxes[:, 2:] > boxes[:, :2]).all(dim=1)]
        if (nms_iou := self.test_cfg["nms_iou"]) is None:
            return instances
        return instances[batched_nms(instances.bboxes, instances.scores, instances.labels, nms_iou)]


@MODELS.register_module()
class CenterPointHead(BaseCenterHead):
    """Predicts the centre's offset within its cell and the distances from it to the box's four sides.

    Both are trained by L1 at the centre's cell, and computed only there.
    """

    def __init__(
        self,
        in_channels: int,
        box_channels: int = 256,
        size_weight: float = 0.1,
        offset_weight: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(in_channels, **kwargs)
        self.size = Branch(in_channels, box_channels, 4)
        self.offset = Branch(in_channels, box_channels, 2)
        self.size_weight = size_weight
        self.offset_weight = offset_weight

    def forward(self, levels: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Dense maps: heatmap logits, distances (left, top, right, bottom) and offsets (x, y)."""
        return self.heatmap(levels[0]), self.size(levels[0]), self.offset(levels[0])

    def gaussian_shapes(self, sizes: Tensor) -> tuple[Tensor, Tensor]:
        radii = corner_radius(sizes)[:, None].expand(-1, 2)
        return radii, (2 * radii + 1) / 6

    def boxes_at(self, features: Tensor, cells: Tensor) -> Tensor:
        centers = xy_of(cells) + self.offset.at(features, cells)
        distances = self.size.at(features, cells)
        return torch.cat([centers - distances[:, :2], centers + distances[:, 2:]], dim=1)

    def box_losses(self, features: Tensor, targets: CenterTargets) -> dict[str, Tensor]:
        boxes, centers, cells = targets.boxes, targets.centers, targets.cells
        distances = torch.cat([centers - boxes[:, :2], boxes[:, 2:] - centers], dim=1)
        offsets = centers - xy_of(cells)
        return {
            "loss_size": self.size_weight * _mean_error(self.size.at(features, cells), distances),
            "loss_offset": self.offset_weight * _mean_error(self.offset.at(features, cells), offsets),
        }


def _mean_error(predicted: Tensor, target: Tensor) -> Tensor:
    return (predicted - target).abs().sum() / max(target.numel(), 1)
