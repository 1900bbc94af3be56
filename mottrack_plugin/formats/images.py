"""Image files, and which frame each one is."""

import re
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from .mot_text import MAX_FRAMES

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}


def read_image(path: Path, ignore_rotation_tag: bool = False) -> np.ndarray:
    """A BGR image of shape (H, W, 3), whatever channels the file has."""
    encoded = np.fromfile(path, dtype=np.uint8)
    flags = cv2.IMREAD_COLOR | (cv2.IMREAD_IGNORE_ORIENTATION if ignore_rotation_tag else 0)
    image = cv2.imdecode(encoded, flags) if encoded.size else None
    if image is None:
        raise InputError(f"{path}: not a readable image")
    return image


def list_images(folder: Path) -> list[Path]:
    """The folder's images in natural order, so that 2.jpg comes before 10.jpg."""
    if not folder.is_dir():
        return []
    images = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted((path for path in images if not path.name.startswith(".")), key=_natural_key)


def number_frames(folder: Path) -> dict[int, Path]:
    """Frame number to image. Names that are numbers from 1 up are the frames; others count by position."""
    images = list_images(folder)
    if not all(image.stem.isdecimal() for image in images):
        return dict(enumerate(images, start=1))
    numbered: dict[int, Path] = {}
    for image in images:
        first = numbered.setdefault(int(image.stem), image)
        if first != image:
            raise InputError(f"{folder}: {first.name} and {image.name} are both frame {int(image.stem)}")
    are_frames = all(1 <= number <= MAX_FRAMES for number in numbered)
    return numbered if are_frames else dict(enumerate(images, start=1))


def _natural_key(path: Path) -> list[str | int]:
    parts = re.split(r"(\d+)", path.stem.lower())
    return [int(part) if part.isdecimal() else part for part in parts]
