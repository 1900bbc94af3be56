"""What RelationTrack's network gives for one image, and the way between its pixels and the source's.

Shapes: N objects, P further points, D embedding channels.
"""

from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from .boxes import box_centers
from .detections import EMBEDDING, Detections

Array = TypeVar("Array")
# By which the source's width and height were resized.
Factors = tuple[float, float]


class Peaks(NamedTuple, Generic[Array]):
    """In the network's pixels and before NMS: (N, 4), (N,), (N,), (N, D) and (P, D)."""

    boxes: Array
    scores: Array
    labels: Array
    embeddings: Array
    point_embeddings: Array


def surviving_detections(peaks: Peaks[np.ndarray], factors: Factors, nms_iou: float | None) -> Detections:
    """The boxes that have an area and survive NMS, in the source's pixels."""
    sizes = peaks.boxes[:, 2:] - peaks.boxes[:, :2]
    kept, labels = np.flatnonzero((sizes > 0).all(axis=1)), peaks.labels.astype(np.int64)
    if nms_iou is not None and len(kept):
        columns = (np.hstack([peaks.boxes[:, :2], sizes]), peaks.scores, labels)
        rectangles, scores, classes = (each[kept].tolist() for each in columns)
        kept = kept[np.array(cv2.dnn.NMSBoxesBatched(rectangles, scores, classes, 0, nms_iou), dtype=int)]
    boxes = (peaks.boxes[kept] / np.array(factors * 2, dtype=np.float32)).astype(float)
    features = {EMBEDDING: peaks.embeddings[kept]}
    return Detections.of(boxes, peaks.scores[kept].astype(float), labels[kept], features=features)


def points_to_embed(boxes: np.ndarray, factors: Factors) -> np.ndarray:
    """The centres (P, 2) of the source's ``boxes``, in the network's pixels."""
    centers = box_centers(np.nan_to_num(boxes.astype(np.float32), posinf=0, neginf=0))
    return (centers * np.array(factors, dtype=np.float32)).astype(np.float32)
