"""Image files, and which frame each one is."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from .bit_depth import stretch_if_narrow
from .mot_text import MAX_FRAMES

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}
# Names count frames, rather than tell the time, if this share of them goes up by one.
_COUNTING_SHARE = 0.8


def read_image(path: Path, ignore_rotation_tag: bool = False) -> np.ndarray:
    """An 8-bit BGR image of shape (H, W, 3), whatever channels and depth the file has."""
    encoded = np.fromfile(path, dtype=np.uint8)
    flags = (
        cv2.IMREAD_ANYCOLOR
        | cv2.IMREAD_ANYDEPTH
        | (cv2.IMREAD_IGNORE_ORIENTATION if ignore_rotation_tag else 0)
    )
    image = cv2.imdecode(encoded, flags) if encoded.size else None
    if image is None:
        raise InputError(f"{path}: not a readable image")
    if image.dtype != np.uint8:
        stretched = stretch_if_narrow(image, str(path.parent))
        image = (image // 256).astype(np.uint8) if stretched is None else stretched
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def list_images(folder: Path) -> list[Path]:
    """The folder's images in natural order, so that 2.jpg comes before 10.jpg."""
    if not folder.is_dir():
        return []
    images = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted((path for path in images if not path.name.startswith(".")), key=_natural_key)


def number_frames(folder: Path) -> dict[int, Path]:
    """Frame number to image. Names that are numbers from 1 up are the frames; others count by position."""
    images = list_images(folder)
    _refuse_strays(folder, images)
    are_numbers = all(image.stem.isdecimal() for image in images)
    by_name: dict[int | str, Path] = {}
    for position, image in enumerate(images, start=1):
        name = int(image.stem) if are_numbers else image.stem
        first = by_name.setdefault(name, image)
        if first != image:
            number = name if are_numbers else position - 1
            raise InputError(f"{folder}: {first.name} and {image.name} are both frame {number}")
    if are_numbers and all(1 <= int(image.stem) <= MAX_FRAMES for image in images):
        return {int(image.stem): image for image in images}
    return dict(enumerate(images, start=1))


def find_skipped_names(images: dict[int, Path]) -> list[tuple[Path, Path]]:
    """Neighbouring frames whose names skip a number, as ``frame_20.png`` and ``frame_41.png`` do."""
    counted = [(frame, path, re.findall(r"\d+", path.stem)) for frame, path in images.items()]
    numbers = [(frame, path, int(digits[-1])) for frame, path, digits in counted if digits]
    steps = [(a[1], b[1], b[2] - a[2]) for a, b in pairwise(numbers) if b[0] == a[0] + 1]
    if sum(step == 1 for _, _, step in steps) < _COUNTING_SHARE * len(steps):
        return []
    return [(before, after) for before, after, step in steps if step > 1]


def _refuse_strays(folder: Path, images: list[Path]) -> None:
    """A copy or a thumbnail among the frames would take a number, and shift all that follow."""
    patterns = {image: re.sub(r"\d+", "0", image.stem.lower()) for image in images}
    counts = Counter(patterns.values())
    if len(counts) < 2:
        return
    usual = max(counts, key=lambda pattern: (counts[pattern], -len(pattern)))
    example = next(image for image in images if patterns[image] == usual)
    stems = {image.stem for image in images if patterns[image] == usual}
    for image, pattern in patterns.items():
        if pattern == usual:
            continue
        is_copy = any(image.stem[: mark.start()] in stems for mark in re.finditer(r"[ (_-]", image.stem))
        is_alone = counts[pattern] == 1 and counts[usual] > len(images) / 2
        if is_copy or is_alone or "0" in (usual, pattern):
            raise InputError(
                f"{folder}: ambiguous frame numbers: {image.name} is not named like {example.name}. "
                "Name all images in one way, or move the strays out"
            )


def _natural_key(path: Path) -> list[str | int]:
    parts = re.split(r"(\d+)", path.stem.lower())
    return [int(part) if part.isdecimal() else part for part in parts]
