"""RelationTrack on one image. Tracking, testing and the ONNX export all run this code.

Shapes: N objects, P further points, D embedding channels.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from torch import Tensor

from ..heads.center_head import BaseCenterHead, worth_keeping
from ..precision import computing_in

if TYPE_CHECKING:
    from .relationtrack import RelationTrack


class Outputs(NamedTuple):
    """In the network's input pixels and before NMS: (N, 4), (N,), (N,), (N, D) and (P, D)."""

    boxes: Tensor
    scores: Tensor
    labels: Tensor
    embeddings: Tensor
    point_embeddings: Tensor


class Inference(ABC):
    """Between the network's pixels and the source's. ``sample`` says how the ``image`` was resized."""

    nms_iou: float | None

    @abstractmethod
    def run(self, image: Tensor, points: Tensor, sample: DetDataSample | None, detect: bool) -> Outputs:
        """The network on ``image`` (3, H, W). Without ``detect``, only ``point_embeddings`` are needed."""

    @torch.no_grad()
    def detect(self, image: Tensor, sample: DetDataSample) -> InstanceData:
        """``bboxes`` in source pixels, ``scores``, ``labels`` and unit ``embeddings``."""
        boxes, scores, labels, embeddings, _ = self.run(image, torch.zeros(1, 2), sample, detect=True)
        kept = worth_keeping(boxes, scores, labels, self.nms_iou)
        scale = boxes.new_tensor(sample.scale_factor).repeat(2)
        return InstanceData(
            bboxes=boxes[kept] / scale, scores=scores[kept], labels=labels[kept], embeddings=embeddings[kept]
        )

    @torch.no_grad()
    def embed(self, image: Tensor, sample: DetDataSample, boxes: np.ndarray) -> Tensor:
        """Unit embeddings for any ``boxes`` (P, 4) in source pixels."""
        centers = _centers(torch.tensor(boxes, dtype=torch.float32).nan_to_num(0, 0, 0))
        points = centers * torch.tensor(sample.scale_factor, dtype=torch.float32)
        return self.run(image, points, sample, detect=False).point_embeddings


class TorchInference(Inference):
    """On a model that ``RelationTrack.for_inference`` made, and on normalised images."""

    def __init__(self, model: "RelationTrack") -> None:
        self.model = model
        self.head = model.detector.bbox_head
        # A stock head does its own NMS.
        self.nms_iou = self.head.test_cfg["nms_iou"] if isinstance(self.head, BaseCenterHead) else None

    def run(self, image: Tensor, points: Tensor, sample: DetDataSample | None, detect: bool) -> Outputs:
        points = points.to(image.device)
        with computing_in(self.model.precision, image.device):
            detection_maps, reid_maps = self.model.extract_feat(image[None])
            if detect:
                boxes, scores, labels, centers = self._find(detection_maps, sample)
            else:
                boxes, scores, labels, centers = (
                    points.new_zeros(0, 4),
                    points[:0, 0],
                    points[:0, 0],
                    points[:0],
                )
            embeddings = self.model.reid_head.predict(reid_maps, torch.cat([centers, points]))
        return Outputs(boxes, scores, labels, *embeddings.split([centers.shape[0], points.shape[0]]))

    def _find(self, maps: tuple[Tensor, ...], sample: DetDataSample | None) -> tuple[Tensor, ...]:
        if isinstance(self.head, BaseCenterHead):
            return self.head.peaks(maps[0])
        # A stock head would compute its coordinates in half precision too.
        with computing_in("fp32", maps[0].device):
            (found,) = self.head.predict(tuple(each.float() for each in maps), [sample], rescale=False)
        return found.bboxes, found.scores, found.labels, _centers(found.bboxes)


def _centers(boxes: Tensor) -> Tensor:
    return (boxes[:, :2] + boxes[:, 2:]) / 2
