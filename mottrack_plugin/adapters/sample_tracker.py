"""Our trackers behind the ``track`` method that mmdet's tracking models call."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

from ..errors import InputError
from ..formats.images import read_image
from ..formats.sequence import DEFAULT_FRAME_RATE, read_sequence
from ..perception.detectors import load_detector
from ..perception.torch_detector import from_instances
from ..perception.weights import LazyWeights
from ..pipeline import PRESETS, Pipeline
from ..structures import Tracks


class SampleTracker:
    """What ``MODELS`` builds for each of our tracker types. The arguments are that type's settings."""

    def __init__(self, kind: str, /, **settings: Any) -> None:
        self.pipeline = Pipeline({"type": kind, **settings})
        # A pair scorer has no detector, and mmdet's inference_mot brings no boxes.
        self._starter = LazyWeights(load_detector, None, None, None, None)

    def reset(self) -> None:
        self.pipeline.reset()

    def track(self, data_sample: DetDataSample, **kwargs: Any) -> InstanceData:
        """Track ``data_sample.pred_instances`` and return this frame's tracks as they stand now.

        A tracker with a delay may still revise them. The frames that have become final are left
        in ``data_sample.settled_tracks``, which ``TrackingMetric`` scores.
        """
        pipeline, sample = self.pipeline, data_sample
        if sample.frame_id == 0:
            pipeline.reset(sample.get("frame_rate") or _frame_rate_near(sample.get("img_path")))
        # The model has embedded the boxes already, so embeddings alone are no reason to read the frame.
        needs_image = pipeline.needs_scorer or pipeline.keeps_image or "pred_instances" not in sample
        needs_image |= any(each.needs_image for each in pipeline.tracker.parts)
        # The image that mmdet's models may pass along is resized and normalised, so we read the source.
        wants_image = needs_image or pipeline.uses_frames or "ori_shape" not in sample
        image = _source_image(sample, needs_image) if wants_image else None
        if "pred_instances" in sample:
            detections = from_instances(sample.pred_instances)
        else:
            assert image is not None
            detections = self._starter.get().detect(image)
            sample.embedder = self._starter.get().fingerprint
        detections.image_size = (sample.ori_shape if image is None else image.shape)[1::-1]
        detections.birth_boxes = sample.get("birth_boxes")
        if "frame_number" in sample:
            detections.time = (sample.frame_number - 1) / sample.frame_rate
        settled = [pipeline.tracker.update(pipeline.prepare(detections, image, sample.get("embedder")))]
        if sample.frame_id + 1 == sample.get("ori_video_length", sample.get("video_length")):
            settled += pipeline.tracker.flush()
        sample.settled_tracks = [tracks for tracks in settled if tracks.frame > 0]
        return _to_instances(pipeline.tracker.latest)


def _frame_rate_near(image_path: str | None) -> float:
    """mmdet's datasets state no frame rate, so it comes from the seqinfo.ini above the images."""
    return read_sequence(Path(image_path).parent.parent).frame_rate if image_path else DEFAULT_FRAME_RATE


def _source_image(sample: DetDataSample, is_needed: bool) -> np.ndarray | None:
    if "source_image" in sample:
        # Stock mmdet's inference_mot makes it float.
        return sample.source_image.astype(np.uint8, copy=False)
    if sample.get("img_path"):
        return read_image(Path(sample.img_path))
    if is_needed:
        raise InputError(
            "this tracker needs the frame, but it has no img_path; in the test pipeline, "
            "load with LoadFrame and pack with PackFrame"
        )
    return None


def _register(kind: str) -> None:
    def build(**settings: Any) -> SampleTracker:
        return SampleTracker(kind, **settings)

    MODELS.register_module(kind, module=build)


for _kind in PRESETS:
    _register(_kind)


def settled_tracks(sample: DetDataSample) -> list[Tracks]:
    """The frames that became final with this sample, from our trackers or from mmdet's."""
    if "settled_tracks" in sample:
        return sample.settled_tracks
    arrays = sample.pred_track_instances.numpy()
    # mmdet's ids count from 0, and it does not say which detection a track took.
    columns = (arrays.instances_id + 1, arrays.bboxes, arrays.scores, arrays.labels)
    return [Tracks(sample.frame_id + 1, *columns, detection_index=np.full(len(arrays), -1))]


def _to_instances(tracks: Tracks) -> InstanceData:
    return InstanceData(
        instances_id=torch.tensor(tracks.ids),
        bboxes=torch.tensor(tracks.boxes, dtype=torch.float32),
        scores=torch.tensor(tracks.scores, dtype=torch.float32),
        labels=torch.tensor(tracks.labels),
    )
