"""RelationTrack: one network for boxes and embeddings, and a tracker behind it."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from mmdet.models.mot import BaseMOTModel
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine.structures import InstanceData
from torch import Tensor, nn

from ...structures.detections import EMBEDDING, Detections
from ..checkpoints import fingerprint
from ..folding import fold_norms
from ..necks.gcd import GCDNeck, Levels
from .inference import TorchInference


@MODELS.register_module()
class RelationTrack(BaseMOTModel):
    """A single-stage detector with a ReID head on its neck.

    If the detector's neck ends in ``GCDNeck(with_reid=True)``, the two heads get its two outputs.
    Otherwise they share the neck's maps.

    Args:
        loss_weighting: Options of ``UncertaintyWeighting``.
        precision: For inference: ``auto``, ``fp32``, ``bf16`` or ``fp16``.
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
        self._for_video: tuple[TorchInference, str] | None = None

    def for_inference(self) -> "RelationTrack":
        """A faster copy with the same outputs. It has no tracker, and cannot be trained."""
        left_out = {id(each): None for each in (self.tracker, self._for_video)}
        return fold_norms(deepcopy(self, left_out).eval())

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
                # Training changes the weights between one validation and the next.
                if sample.frame_id == 0 or self._for_video is None:
                    self._for_video = (TorchInference(self.for_inference()), fingerprint(self))
                inference, sample.embedder = self._for_video
                if "pred_instances" not in sample:
                    sample.pred_instances = _as_instances(inference.detect(image, sample))
                elif len(given := sample.pred_instances):
                    given.embeddings = inference.embed(image, sample, given.bboxes.cpu().numpy())
                if self.tracker is not None:
                    sample.pred_track_instances = self.tracker.track(
                        model=self, img=image[None], data_sample=sample, **kwargs
                    )
        return data_samples

    def _forward(self, inputs: Tensor, data_samples: object = None, **kwargs: Any) -> tuple[Any, ...]:
        """The detection head's dense outputs, then the dense embedding map."""
        detection_maps, reid_maps = self.extract_feat(inputs.flatten(0, -4))
        return (*self.detector.bbox_head(detection_maps), self.reid_head(reid_maps))


def _as_instances(found: Detections) -> InstanceData:
    """They stay on the CPU, where the trackers work."""
    return InstanceData(
        bboxes=torch.from_numpy(found.boxes).float(),
        scores=torch.from_numpy(found.scores).float(),
        labels=torch.from_numpy(found.labels),
        embeddings=torch.from_numpy(found.features[EMBEDDING]),
    )
