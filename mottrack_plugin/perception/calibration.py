"""The images from which quantisation learns a network's ranges."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from ..formats.sources import find_sources

IMAGE_COUNT = 8
_SIZE = (1088, 608)
_LEAVES, _SMALLEST_LEAF, _LARGEST_LEAF = 3000, 3, 300
_COLOUR_SPREAD = 25


def calibration_images(source: Path | None) -> list[np.ndarray]:
    """Frames spread evenly over a source, or simulated ones if there is none."""
    if source is None:
        return [_dead_leaves(np.random.default_rng(seed)) for seed in range(IMAGE_COUNT)]
    sources, images = find_sources(source)[:IMAGE_COUNT], []
    for each in sources:
        count, frames = each.frames("all", with_images=True)
        step = max(count * len(sources) // IMAGE_COUNT, 1)
        images += [frame.image for frame in islice(frames, step // 2, None, step) if frame.image is not None]
    return images[:IMAGE_COUNT]


def _dead_leaves(random: np.random.Generator) -> np.ndarray:
    """Ellipses whose radii have the density 1 / r^3, which gives a photograph's edges and spectrum."""
    image = np.zeros((_SIZE[1], _SIZE[0], 3), np.uint8)
    radii = random.uniform(_LARGEST_LEAF**-2, _SMALLEST_LEAF**-2, _LEAVES) ** -0.5 * random.uniform(1, 3)
    for radius in np.sort(radii)[::-1]:
        center, axes = random.integers(_SIZE).tolist(), (int(radius), int(radius * random.uniform(0.2, 3)))
        colour = random.uniform(0, 255) + random.normal(0, _COLOUR_SPREAD, 3)
        cv2.ellipse(image, center, axes, 0, 0, 360, colour.tolist(), cv2.FILLED, cv2.LINE_AA)
    return image
