"""Copy-paste augmentation: people from earlier images, pasted into this one as a simulated crowd."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes

from ..structures.boxes import box_areas, box_centers, box_sizes, intersections

# A cutout is its box and this share of the width and height on each side, over which it fades out.
_MARGIN = np.array([0.15, 0.05])
_STORED_HEIGHT = 320
# A person is cut out if tall enough to be sharp, upright and whole, and not overlapped by others.
_MIN_HEIGHT, _MIN_TALLNESS, _MAX_OVERLAP = 80, 1.8, 0.1
# Covered by more than the first share, a box teaches no identity. By more than the second, it is ignored.
_HIDES_IDENTITY, _HIDES_OBJECT = 0.4, 0.8
_MAX_ENLARGEMENT = 1.5


@dataclass(frozen=True)
class _Cutout:
    """``labels`` are class and identity, or ``None`` for a piece of background."""

    image: np.ndarray
    labels: np.ndarray | None


@TRANSFORMS.register_module()
class RandomPaste(BaseTransform):
    """Each worker keeps one cutout of each identity that it has met, and some of the background.

    Pieces of background are pasted too, so that a pasted edge is no sign of a person. Whatever a cutout
    covers keeps its whole box, which teaches the detector to box hidden bodies whole.

    Args:
        prob: How often anything is pasted.
        max_count: The most cutouts in one image.
        height_range: Their typical height is log-uniform in this range of pixels.
        background_share: How many of them are background.
        crowding: How often one is placed against an earlier box, at that box's size.
        max_cached: The most cutouts of each kind that are kept.
    """

    def __init__(
        self,
        prob: float = 0.6,
        max_count: int = 10,
        height_range: tuple[float, float] = (36, 400),
        background_share: float = 0.3,
        crowding: float = 0.5,
        max_cached: int = 1000,
    ) -> None:
        self.prob = prob
        self.max_count = max_count
        self.height_range = height_range
        self.background_share = background_share
        self.crowding = crowding
        self.max_cached = max_cached
        self._people: dict[int, _Cutout] = {}
        self._backgrounds: deque[_Cutout] = deque(maxlen=max_cached)

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image, boxes = results["img"], results["gt_bboxes"].numpy()
        labels, is_ignored = results["gt_bboxes_labels"].copy(), results["gt_ignore_flags"]
        people = list(self._people.values())
        self._collect(image, boxes, labels, is_ignored)
        if not people or not self._backgrounds or np.random.rand() >= self.prob:
            return results
        # Which paste lies on top at each pixel, from 1. Each box remembers the paste that brought it.
        layers, box_layers = np.zeros(image.shape[:2], dtype=np.uint8), [0] * len(boxes)
        typical_height = np.exp(np.random.uniform(*np.log(self.height_range)))
        for layer in range(1, np.random.randint(self.max_count) + 2):
            pool = self._backgrounds if np.random.rand() < self.background_share else people
            cutout = pool[np.random.randint(len(pool))]
            box = self._place(cutout, typical_height, boxes[~is_ignored], np.array(image.shape[1::-1]))
            _blend(image, cutout.image, box)
            layers[_window(box)] = layer
            if cutout.labels is not None:
                boxes, labels = np.vstack([boxes, box]), np.vstack([labels, cutout.labels])
                is_ignored, box_layers = np.append(is_ignored, False), [*box_layers, layer]
        covered = np.array(
            [_share_above(layers[_window(box)], own) for box, own in zip(boxes, box_layers, strict=True)]
        )
        labels[covered > _HIDES_IDENTITY, 1] = -1
        results["gt_bboxes"] = HorizontalBoxes(boxes.astype(np.float32))
        results["gt_bboxes_labels"], results["gt_ignore_flags"] = (
            labels,
            is_ignored | (covered > _HIDES_OBJECT),
        )
        return results

    def _collect(
        self, image: np.ndarray, boxes: np.ndarray, labels: np.ndarray, is_ignored: np.ndarray
    ) -> None:
        size, (widths, heights) = np.array(image.shape[1::-1]), box_sizes(boxes).T
        is_fit = (
            ~is_ignored & (labels[:, 1] >= 0) & (heights >= np.maximum(_MIN_HEIGHT, _MIN_TALLNESS * widths))
        )
        is_fit &= ((boxes[:, :2] >= 0) & (boxes[:, 2:] <= size)).all(axis=1)
        for row in np.random.permutation(np.flatnonzero(is_fit))[:1]:
            shared = intersections(np.delete(boxes, row, axis=0), _with_margin(boxes[row])[None])
            if shared.sum() <= _MAX_OVERLAP * box_areas(boxes)[row]:
                self._people[labels[row, 1]] = _Cutout(_cut(image, boxes[row]), labels[row].copy())
        if len(self._people) > self.max_cached:
            del self._people[next(iter(self._people))]
        sides = np.random.uniform(0.15, 0.5) * size[1] * np.array([np.random.uniform(0.3, 0.8), 1])
        corner = np.random.rand(2) * (size - sides)
        box = np.concatenate([corner, corner + sides])
        if not intersections(boxes, _with_margin(box)[None]).any():
            self._backgrounds.append(_Cutout(_cut(image, box), None))

    def _place(self, cutout: _Cutout, height: float, boxes: np.ndarray, size: np.ndarray) -> np.ndarray:
        center = np.random.rand(2) * size
        if len(boxes) and np.random.rand() < self.crowding:
            neighbor = boxes[np.random.randint(len(boxes))]
            # Beside it and lower down, where someone nearer to the camera would stand.
            offset = np.random.uniform((-1.3, -0.05), (1.3, 0.5)) * box_sizes(neighbor)
            center, height = (box_centers(neighbor) + offset).clip(0, size - 1), box_sizes(neighbor)[1]
        stored = np.array(cutout.image.shape[1::-1]) / (1 + 2 * _MARGIN)
        scale = min(
            max(height, self.height_range[0]) * np.random.uniform(0.8, 1.25) / stored[1], _MAX_ENLARGEMENT
        )
        return np.concatenate([center - scale * stored / 2, center + scale * stored / 2])


def _with_margin(box: np.ndarray) -> np.ndarray:
    margin = _MARGIN * box_sizes(box)
    return box + np.concatenate([-margin, margin])


def _window(box: np.ndarray) -> tuple[slice, slice]:
    x1, y1, x2, y2 = box.round().clip(0).astype(int)
    return slice(y1, y2), slice(x1, x2)


def _share_above(layers: np.ndarray, own: int) -> float:
    return np.count_nonzero(layers > own) / max(layers.size, 1)


def _cut(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    sides = box_sizes(_with_margin(box))
    # Where the margin leaves the image, the edge's pixels repeat.
    patch = cv2.getRectSubPix(image, sides.round().astype(int).tolist(), (box_centers(box) - 0.5).tolist())
    scale = min(_STORED_HEIGHT / len(patch), 1)
    return cv2.resize(patch, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _blend(image: np.ndarray, patch: np.ndarray, box: np.ndarray) -> None:
    outer = _with_margin(box).round()
    width, height = box_sizes(outer).astype(int)
    # The patch is opaque over its box, and fades out across the margin.
    across, down = (
        (np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5) / (side * margin / (1 + 2 * margin))
        for side, margin in zip((width, height), _MARGIN, strict=True)
    )
    opacity = np.outer(down.clip(0, 1), across.clip(0, 1)).astype(np.float32)
    target, (left, top) = image[_window(outer)], (-outer[:2]).clip(0).astype(int)
    inside = np.s_[top : top + target.shape[0], left : left + target.shape[1]]
    patch = cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA)
    target[:] = cv2.blendLinear(patch[inside], target, opacity[inside], 1 - opacity[inside])
