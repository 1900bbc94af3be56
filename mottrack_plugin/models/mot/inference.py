"""RelationTrack on one image. Tracking, testing and the ONNX export all run this code."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from mmdet.structures import DetDataSample
from torch import Tensor

from ...structures import Detections
from ...structures.peaks import Peaks, points_to_embed, surviving_detections
from ..heads.center_head import BaseCenterHead
from ..precision import computing_in

if TYPE_CHECKING:
    from .relationtrack import RelationTrack


class TorchInference:
    """On a model that ``RelationTrack.for_inference`` made. An ``image`` (3, H, W) is normalised, and its
    ``sample`` says how it was resized."""

    def __init__(self, model: "RelationTrack") -> None:
        self.model = model
        self.head = model.detector.bbox_head
        # A stock head does its own NMS.
        self.nms_iou = self.head.test_cfg["nms_iou"] if isinstance(self.head, BaseCenterHead) else None

    @torch.no_grad()
    def detect(self, image: Tensor, sample: DetDataSample) -> Detections:
        found = self.run(image, image.new_zeros(1, 2), sample)
        # In one table, so that a GPU is waited for once.
        table = torch.column_stack([each.float() for each in found[:-1]]).cpu().numpy()
        peaks = Peaks(table[:, :4], table[:, 4], table[:, 5], table[:, 6:], table[:0, 6:])
        return surviving_detections(peaks, tuple(sample.scale_factor), self.nms_iou)

    @torch.no_grad()
    def embed(self, image: Tensor, sample: DetDataSample, boxes: np.ndarray) -> Tensor:
        """Unit embeddings for any ``boxes`` in source pixels."""
        points = torch.from_numpy(points_to_embed(boxes, sample.scale_factor)).to(image.device)
        with computing_in(self.model.precision, image.device):
            return self.model.reid_head.predict(self.model.extract_feat(image[None])[1], points)

    def run(self, image: Tensor, points: Tensor, sample: DetDataSample | None) -> Peaks[Tensor]:
        with computing_in(self.model.precision, image.device):
            detection_maps, reid_maps = self.model.extract_feat(image[None])
            boxes, scores, labels, centers = self._find(detection_maps, sample)
            embeddings = self.model.reid_head.predict(reid_maps, torch.cat([centers, points]))
        return Peaks(boxes, scores, labels, *embeddings.split([centers.shape[0], points.shape[0]]))

    def _find(self, maps: tuple[Tensor, ...], sample: DetDataSample | None) -> tuple[Tensor, ...]:
        if isinstance(self.head, BaseCenterHead):
            return self.head.peaks(maps[0])
        # A stock head would compute its coordinates in half precision too.
        with computing_in("fp32", maps[0].device):
            (found,) = self.head.predict(tuple(each.float() for each in maps), [sample], rescale=False)
        return found.bboxes, found.scores, found.labels, (found.bboxes[:, :2] + found.bboxes[:, 2:]) / 2
