"""RelationTrack: one network for boxes and embeddings, and a tracker behind it."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.mot import BaseMOTModel
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine.structures import InstanceData
from torch import Tensor, nn

from ..necks.gcd import GCDNeck, Levels
from ..precision import computing_in


@MODELS.register_module()
class RelationTrack(BaseMOTModel):
    """A single-stage detector with a ReID head on its neck.

    If the detector's neck ends in ``GCDNeck(with_reid=True)``, the two heads get its two outputs.
    Otherwise they share the neck's maps.

    Args:
        loss_weighting: Options of ``UncertaintyWeighting``.
        precision: For inference: ``auto``, ``fp32`` or ``bf16``. Training follows the optimiser wrapper.
    """

    def __init__(
        self,
        detector: dict[str, Any],
        reid_head: dict[str, Any],
        tracker: dict[str, Any] | None = None,
        loss_weighting: dict[str, Any] | None = None,
        precision: str = "auto",
        data_preprocessor: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(data_preprocessor, init_cfg)
        self.detector = MODELS.build(detector)
        self.reid_head = MODELS.build(reid_head)
        self.loss_weighting = MODELS.build({"type": "mmdet.UncertaintyWeighting", **(loss_weighting or {})})
        self.tracker = None if tracker is None else MODELS.build(tracker)
        self.precision = precision

    def extract_feat(self, images: Tensor) -> tuple[Levels, Levels]:
        """The detection maps and the ReID maps for ``images`` (B, 3, H, W)."""
        levels = self.detector.backbone(images.contiguous(memory_format=torch.channels_last))
        neck = self.detector.neck if self.detector.with_neck else nn.Identity()
        *stages, last = neck if isinstance(neck, nn.Sequential) else [neck]
        for stage in stages:
            levels = stage(levels)
        if isinstance(last, GCDNeck) and last.with_reid:
            return last.disentangle(levels)
        levels = last(levels)
        return levels, levels

    def loss(self, inputs: Tensor, data_samples: Sequence[DetDataSample], **kwargs: Any) -> dict[str, Tensor]:
        """``loss`` is the weighted total. The other entries are its unweighted parts, for the log."""
        detection_maps, reid_maps = self.extract_feat(inputs)
        detection, detection_parts = self.parse_losses(
            self.detector.bbox_head.loss(detection_maps, data_samples)
        )
        identity, identity_parts = self.parse_losses(self.reid_head.loss(reid_maps, data_samples))
        # mmengine would add every entry with "loss" in its name to the total.
        parts = {
            name.replace("loss", "term"): value.detach()
            for name, value in (detection_parts | identity_parts).items()
            if name != "loss"
        }
        return {"loss": self.loss_weighting(detection, identity), **parts}

    def predict(
        self, inputs: Tensor, data_samples: Sequence[TrackDataSample], **kwargs: Any
    ) -> Sequence[TrackDataSample]:
        """Track ``inputs`` (B, T, 3, H, W) in order; each frame's sample gets ``pred_track_instances``."""
        for images, video in zip(inputs, data_samples, strict=True):
            for image, sample in zip(images, video.video_data_samples, strict=True):
                sample.pred_instances = self.detect(image, sample)
                if self.tracker is not None:
                    sample.pred_track_instances = self.tracker.track(data_sample=sample, **kwargs)
        return data_samples

    def detect(self, image: Tensor, sample: DetDataSample) -> InstanceData:
        """``bboxes`` in source pixels, ``scores``, ``labels`` and ``embeddings`` for one image (3, H, W)."""
        with computing_in(self.precision, image.device):
            detection_maps, reid_maps = self.extract_feat(image[None])
            (found,) = self._predict_boxes(detection_maps, sample)
            boxes = found.bboxes.float()
            centers = found.centers if "centers" in found else _centers(boxes)
            embeddings = self.reid_head.predict(reid_maps, centers)
        source_boxes = boxes / boxes.new_tensor(sample.scale_factor).repeat(2)
        return InstanceData(
            bboxes=source_boxes, scores=found.scores.float(), labels=found.labels, embeddings=embeddings
        )

    def embed(self, image: Tensor, sample: DetDataSample, boxes: Tensor) -> Tensor:
        """Unit embeddings for another detector's ``boxes`` (N, 4), given in source pixels."""
        with computing_in(self.precision, image.device):
            _, reid_maps = self.extract_feat(image[None])
            return self.reid_head.predict(reid_maps, _centers(boxes) * boxes.new_tensor(sample.scale_factor))

    def _predict_boxes(self, levels: Levels, sample: DetDataSample) -> list[InstanceData]:
        return self.detector.bbox_head.predict(levels, [sample], rescale=False)

    def _forward(self, inputs: Tensor, data_samples: object = None, **kwargs: Any) -> tuple[Any, ...]:
        """The detection head's dense outputs, then the dense embedding map."""
        detection_maps, reid_maps = self.extract_feat(inputs.flatten(0, -4))
        return (*self.detector.bbox_head(detection_maps), self.reid_head(reid_maps))


def _centers(boxes: Tensor) -> Tensor:
    return (boxes[:, :2] + boxes[:, 2:]) / 2
