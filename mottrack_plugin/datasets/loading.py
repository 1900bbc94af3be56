"""The two ends of a pipeline: loading a frame and packing it for the model.

mmdet's transforms drop and merge boxes without touching ``gt_instances_ids``, which would shift
every identity. They all keep ``gt_bboxes_labels`` in step, though. So between
``LoadIdentityAnnotations`` and ``PackIdentityInputs`` that array has two columns, class and
identity, and stock transforms such as ``RandomAffine``, ``Mosaic`` and ``MixUp`` work as they are.
"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.datasets.transforms import LoadAnnotations, PackDetInputs, PackTrackInputs
from mmdet.registry import TRANSFORMS
from mmengine.device import get_device
from mmengine.structures import InstanceData

from ..formats.images import read_image
from ..formats.mot_text import Rows


def to_instances(
    boxes: np.ndarray, labels: np.ndarray, identities: np.ndarray, is_ignored: np.ndarray
) -> list[dict[str, Any]]:
    """An item's ``instances``, as ``LoadIdentityAnnotations`` reads them."""
    columns = (boxes, labels, identities, is_ignored.astype(int))
    keys = ("bbox", "bbox_label", "instance_id", "ignore_flag")
    return [dict(zip(keys, row, strict=True)) for row in zip(*(c.tolist() for c in columns), strict=True)]


def as_clip(frame: dict[str, Any]) -> dict[str, list[Any]]:
    """One frame as mmdet's video transforms take several: a list under each key."""
    return {key: [value] for key, value in frame.items()}


@TRANSFORMS.register_module()
class LoadFrame(BaseTransform):
    """Reads ``img_path``, unless the caller has already supplied ``img``."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "img" not in results:
            results["img"] = read_image(Path(results["img_path"]), results.get("ignore_rotation_tag", False))
        elif "img_path" not in results:
            results["source_image"] = results["img"]
        results["img_shape"] = results["ori_shape"] = results["img"].shape[:2]
        return results


@TRANSFORMS.register_module()
class LoadIdentityAnnotations(LoadAnnotations):
    """mmdet's ``LoadAnnotations``, with each box's identity (-1 for none) beside its class."""

    def _load_bboxes(self, results: dict[str, Any]) -> None:
        super()._load_bboxes(results)
        if results.get("boxes_are_fractions"):
            results["gt_bboxes"].rescale_(results["ori_shape"][::-1])

    def _load_labels(self, results: dict[str, Any]) -> None:
        labels = [(each["bbox_label"], each.get("instance_id", -1)) for each in results["instances"]]
        results["gt_bboxes_labels"] = np.array(labels, dtype=np.int64).reshape(-1, 2)


@TRANSFORMS.register_module()
class PackIdentityInputs(PackDetInputs):
    """mmdet's ``PackDetInputs``, which also fills ``gt_instances.instances_ids``."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        packed = super().transform(results)
        for instances in (packed["data_samples"].gt_instances, packed["data_samples"].ignored_instances):
            instances.labels, instances.instances_ids = instances.labels.unbind(dim=1)
        return packed


@TRANSFORMS.register_module()
class PackFrame(PackTrackInputs):
    """mmdet's ``PackTrackInputs``, behind a ``TransformBroadcaster`` or behind one frame's plain steps.

    The dataset's detections, if it has any, become ``pred_instances``, and its births ``birth_boxes``.
    ``gt_instances`` are for drawing, and in the source's pixels. A frame that has no file gets a
    ``source_image``, which our trackers read in its place.
    """

    def __init__(self) -> None:
        super().__init__(meta_keys=("frame_number", "frame_rate", "sequence_root", "sequence_name"))

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(results.setdefault("img_id", 0), list):
            results = as_clip(results)
        packed = super().transform(results)
        for index, sample in enumerate(packed["data_samples"].video_data_samples):
            if "detections" in results:
                sample.pred_instances = _as_instance_data(results["detections"][index])
            if "truth" in results:
                sample.gt_instances = truth = _as_instance_data(rows := results["truth"][index])
                truth.instances_id = truth.instances_ids = torch.tensor(rows.ids)
                del truth.scores
            if "births" in results:
                sample.set_metainfo({"birth_boxes": results["births"][index].boxes})
            if "source_image" in results:
                sample.source_image = results["source_image"][index]
            elif "img" in results and "img_path" not in results:
                # Stock mmdet's inference_mot runs only the Resize, so the source itself is gone.
                sample.source_image = cv2.resize(results["img"][index], sample.ori_shape[::-1])
        return packed if "img" in results else packed | {"inputs": torch.zeros(0)}


def _as_instance_data(rows: Rows) -> InstanceData:
    # float64 keeps a score such as 0.7 on the right side of a threshold, but Apple's GPUs lack it.
    dtype = torch.float32 if get_device() == "mps" else torch.float64
    boxes, scores = (torch.tensor(each, dtype=dtype) for each in (rows.boxes, rows.scores))
    return InstanceData(bboxes=boxes, scores=scores, labels=torch.tensor(rows.classes - 1))
