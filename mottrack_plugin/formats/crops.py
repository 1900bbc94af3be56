"""Cutting boxes out of images."""

import cv2
import numpy as np


def cut_crops(image: np.ndarray, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(N, height, width, 3) for ``size`` (width, height). Boxes are clipped; one wholly outside is grey."""
    crops = np.full((len(boxes), size[1], size[0], 3), 128, dtype=np.uint8)
    outer = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])])
    for crop, (x1, y1, x2, y2) in zip(crops, outer.clip(0, image.shape[1::-1] * 2).astype(int), strict=True):
        if x2 > x1 and y2 > y1:
            cv2.resize(image[y1:y2, x1:x2], size, dst=crop)
    return crops
