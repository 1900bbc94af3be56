"""Training augmentation. By default boxes stay whole where they leave the image, as in MOT17's labels."""

from abc import abstractmethod
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes

_GREY = (128, 128, 128)
_MAX_ASPECT = 10


@TRANSFORMS.register_module()
class RandomSaturationValue(BaseTransform):
    """Scales saturation and value, each by a factor from ``1 - strength`` to ``1 + strength``."""

    def __init__(self, strength: float = 0.5) -> None:
        self.strength = strength

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        gains = np.array([1.0, *np.random.uniform(1 - self.strength, 1 + self.strength, 2)])
        lookup = np.minimum(np.arange(256)[:, None, None] * gains, 255).astype(np.uint8)
        scaled = cv2.LUT(cv2.cvtColor(results["img"], cv2.COLOR_BGR2HSV), lookup)
        results["img"] = cv2.cvtColor(scaled, cv2.COLOR_HSV2BGR)
        return results


class _RandomWarp(BaseTransform):
    """Warps the source image to ``size`` (width, height) in one step.

    A box survives if both sides exceed ``min_side`` pixels, neither is ten times the other, and
    more than ``min_inside`` of its area is in the output. ``clip_boxes`` then cuts it at the border,
    as in MOT20's labels.
    """

    def __init__(
        self, size: tuple[int, int], min_side: float = 4.0, min_inside: float = 0.1, clip_boxes: bool = False
    ) -> None:
        self.clip_boxes = clip_boxes
        self.size = np.array(size)
        self.min_side = min_side
        self.min_inside = min_inside

    @abstractmethod
    def draw(self, source_size: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A linear map (2, 2) and a shift (2,) from source to output pixels."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        boxes = results["gt_bboxes"].numpy()
        source_size = np.array(results["img"].shape[1::-1])
        linear, shift = self.draw(source_size, boxes[~results["gt_ignore_flags"]])
        # OpenCV counts from pixel centres, boxes from pixel corners.
        matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
        results["img"] = cv2.warpAffine(results["img"], matrix, self.size.tolist(), borderValue=_GREY)
        results["img_shape"] = results["img"].shape[:2]

        boxes = _warp_boxes(boxes, linear, shift)
        keep = self._survives(boxes)
        if self.clip_boxes:
            boxes = boxes.clip(0, np.tile(self.size, 2))
        results["gt_bboxes"] = HorizontalBoxes(boxes[keep].astype(np.float32))
        for key in ("gt_bboxes_labels", "gt_ignore_flags"):
            results[key] = results[key][keep]
        return results

    def _survives(self, boxes: np.ndarray) -> np.ndarray:
        sides = boxes[:, 2:] - boxes[:, :2]
        inside = np.clip(boxes[:, 2:], 0, self.size) - np.clip(boxes[:, :2], 0, self.size)
        return (
            (sides.min(axis=1) > self.min_side)
            & (sides.max(axis=1) < _MAX_ASPECT * sides.min(axis=1))
            & (inside.prod(axis=1) > self.min_inside * sides.prod(axis=1))
        )


@TRANSFORMS.register_module()
class CenteredRandomAffine(_RandomWarp):
    """Fits the image into ``size``, then rotates, scales and shears it about the centre and shifts it.

    mmdet's ``RandomAffine`` turns about the corner and needs a resize of its own before it.
    """

    def __init__(
        self,
        size: tuple[int, int],
        scale_range: tuple[float, float] = (0.5, 1.2),
        max_rotate_degree: float = 5.0,
        max_shear_degree: float = 2.0,
        max_shift_ratio: float = 0.1,
        **box_filter: Any,
    ) -> None:
        super().__init__(size, **box_filter)
        self.scale_range = scale_range
        self.max_rotate_degree = max_rotate_degree
        self.max_shear_degree = max_shear_degree
        self.max_shift_ratio = max_shift_ratio

    def draw(self, source_size: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scale = (self.size / source_size).min() * np.random.uniform(*self.scale_range)
        angle = np.radians(np.random.uniform(-1, 1) * self.max_rotate_degree)
        shear_x, shear_y = np.tan(np.radians(np.random.uniform(-1, 1, 2) * self.max_shear_degree))
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = scale * np.array([[1, shear_x], [shear_y, 1]]) @ rotation
        center = self.size * (0.5 + np.random.uniform(-1, 1, 2) * self.max_shift_ratio)
        return linear, center - linear @ source_size / 2


@TRANSFORMS.register_module()
class RandomZoomCrop(_RandomWarp):
    """A window of ``size`` from the image as it would be at test time, zoomed in or out.

    Args:
        test_size: The (long, short) sides that the test pipeline resizes to.
        zoom_range: The zoom is log-uniform in this range.
        max_stretch: Width changes against height by up to this factor.
        object_prob: How often the window is placed over an object rather than anywhere.
        turn_test_size: Give an upright image the long side as its height, as the test pipeline does.
            Without it, upright photographs of one person are not enlarged far beyond the window.
    """

    def __init__(
        self,
        size: tuple[int, int],
        test_size: tuple[int, int],
        zoom_range: tuple[float, float] = (0.7, 1.4),
        max_stretch: float = 1.15,
        object_prob: float = 0.7,
        turn_test_size: bool = True,
        **box_filter: Any,
    ) -> None:
        super().__init__(size, **box_filter)
        self.test_size = test_size
        self.zoom_range = zoom_range
        self.max_stretch = max_stretch
        self.object_prob = object_prob
        self.turn_test_size = turn_test_size

    def draw(self, source_size: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        zoom = np.exp(np.random.uniform(*np.log(self.zoom_range)))
        stretch = self.max_stretch ** np.random.uniform(-1, 1)
        fit = (
            np.sort(self.test_size) / np.sort(source_size)
            if self.turn_test_size
            else self.test_size / source_size
        )
        scale = fit.min() * zoom * np.array([stretch, 1])
        if len(targets) and np.random.rand() < self.object_prob:
            box = targets[np.random.randint(len(targets))]
            center = scale * (box[:2] + box[2:]) / 2 + np.random.uniform(-0.35, 0.35, 2) * self.size
        else:
            center = scale * source_size * np.random.rand(2)
        slack = scale * source_size - self.size
        corner = np.clip(center - self.size / 2, np.minimum(slack, 0), np.maximum(slack, 0))
        return np.diag(scale), -corner


def _warp_boxes(boxes: np.ndarray, linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The box around each box's warped inner ellipse: warped corners would fatten upright people."""
    centers = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T + shift
    half_sides = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (linear**2).T)
    return np.hstack([centers - half_sides, centers + half_sides])
