"""Augmentation that imitates other cameras: their exposure, colours, sharpness and compression."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS


@TRANSFORMS.register_module()
class RandomCameraEffects(BaseTransform):
    """Each range is of a factor, drawn log-uniformly.

    Args:
        gain, gamma, saturation: Those of the whole image.
        tint: Of each colour channel alone, as a wrong white balance.
        max_haze: Black is lifted by up to this share of white.
        grey_prob: How often all colour goes, as on a night camera. Such an image teaches no identity.
        blur_prob, max_blur: How often the image is reduced and enlarged again, and by what factor at most.
        jpeg_prob, jpeg_quality: How often it is compressed, and how hard.
    """

    def __init__(
        self,
        gain: tuple[float, float] = (0.6, 1.4),
        gamma: tuple[float, float] = (0.65, 1.5),
        saturation: tuple[float, float] = (0.5, 1.5),
        tint: tuple[float, float] = (0.88, 1.13),
        max_haze: float = 0.25,
        grey_prob: float = 0.07,
        blur_prob: float = 0.3,
        max_blur: float = 3.0,
        jpeg_prob: float = 0.25,
        jpeg_quality: tuple[int, int] = (15, 70),
    ) -> None:
        self.gain, self.gamma, self.saturation, self.tint = gain, gamma, saturation, tint
        self.max_haze, self.grey_prob = max_haze, grey_prob
        self.blur_prob, self.max_blur = blur_prob, max_blur
        self.jpeg_prob, self.jpeg_quality = jpeg_prob, jpeg_quality

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        image, is_grey = results["img"], np.random.rand() < self.grey_prob
        if np.random.rand() < self.blur_prob:
            factor = 1 / _log_uniform((1, self.max_blur))
            image = cv2.resize(cv2.resize(image, None, fx=factor, fy=factor), image.shape[1::-1])
        haze = self.max_haze * np.random.rand() ** 3  # Mostly slight.
        levels = (np.arange(256)[:, None, None] / 255) ** _log_uniform(self.gamma)
        levels = haze + (1 - haze) * levels * _log_uniform(self.gain) * _log_uniform(self.tint, 3)
        image = cv2.LUT(image, (255 * levels).clip(0, 255).astype(np.uint8))
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        saturation = 0.0 if is_grey else float(_log_uniform(self.saturation))
        image = cv2.addWeighted(image, saturation, grey, 1 - saturation, 0)
        if np.random.rand() < self.jpeg_prob:
            options = [cv2.IMWRITE_JPEG_QUALITY, np.random.randint(*self.jpeg_quality)]
            image = cv2.imdecode(cv2.imencode(".jpg", image, options)[1], cv2.IMREAD_COLOR)
        if is_grey:
            results["gt_bboxes_labels"][:, 1] = -1
        results["img"] = image
        return results


def _log_uniform(limits: tuple[float, float], count: int | None = None) -> Any:
    return np.exp(np.random.uniform(np.log(limits[0]), np.log(limits[1]), count))
