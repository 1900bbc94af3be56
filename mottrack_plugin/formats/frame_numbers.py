"""Which image a row belongs to, where only the images' names can tell."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from .columns import Columns
from .images import find_skipped_names


def line_up_from_zero(columns: Columns, images: dict[int, Path]) -> Columns:
    """Renumber a file that has a frame 0, if the images' names count from 0 too. Otherwise leave it."""
    frame_named = {_number_in(path): frame for frame, path in images.items()}
    if next(iter(frame_named), None) != 0 or len(frame_named) < len(images) or None in frame_named:
        return columns
    numbers = columns.values["frame"].tolist()
    for line, number in zip(columns.lines, numbers, strict=True):
        if number not in frame_named:
            raise InputError(
                f"{columns.path}, line {line}: no image is named after frame {number:.12g}, though the "
                "file and the images' names both count from 0"
            )
    frames = np.array([frame_named[number] for number in numbers], dtype=float)
    return replace(columns, values=columns.values | {"frame": frames})


def require_no_skipped_names(columns: Columns, images: dict[int, Path]) -> None:
    """Where rows go on past the last image, a gap in the images' names is the likely cause."""
    last = columns.values["frame"].max(initial=0)
    if last > max(images, default=last) and (skips := find_skipped_names(images)):
        before, after = skips[0]
        raise InputError(
            f"{columns.path}: has frames up to {last:.12g}, but {before.parent} has {len(images)} images, "
            f"whose names skip from {before.name} to {after.name}. Put the missing images back, or "
            "name the others by their frame numbers alone, from 1"
        )


def require_clear_numbering(
    path: Path, frames: np.ndarray, images: dict[int, Path], counts_from_zero: bool
) -> None:
    """Refuse labels for ``frames`` that could belong to other images than their numbers say."""
    folder = next(iter(images.values())).parent
    without_image = np.setdiff1d(frames, list(images))
    if len(without_image):
        raise InputError(
            f"{path}: has frame {without_image[0]}, but no image in {folder} has that number; "
            f"they run from {min(images)} to {max(images)}"
        )
    numbered = [image for image in images.values() if image.stem.isdecimal()]
    if 0 < len(numbered) < len(images):
        other = next(image for image in images.values() if not image.stem.isdecimal())
        raise InputError(
            f"{folder}: ambiguous frame numbers: {numbered[0].name} is named by a number "
            f"and {other.name} is not. Name all images in one way, or move the strays out"
        )
    if numbered and int(numbered[0].stem) == 0 and frames.max() < len(numbered) and not counts_from_zero:
        raise InputError(
            f"{folder}: ambiguous frame numbers: the names start at 0, so frame 1 could be "
            f"{numbered[0].name} or {numbered[1].name}. For the first, add a seqinfo.ini with "
            f"[Sequence] and seqLength={len(numbered)}; for the second, move {numbered[0].name} out"
        )


def require_one_order(images: dict[int, Path]) -> None:
    """CVAT sorts names as text unless told otherwise, so that its frame 2 is img10, where ours is img2."""
    paths = list(images.values())
    if all(path.stem.isdecimal() for path in paths):
        return
    for frame, ours, as_text in zip(images, paths, sorted(paths, key=lambda path: path.name), strict=True):
        if ours != as_text:
            raise InputError(
                f"{ours.parent}: ambiguous order of images: frame {frame} is {ours.name} in natural order, "
                f"but {as_text.name} if the names are sorted as text, as CVAT does by default. "
                "Rename them 000001, 000002 and so on, in the order in which they were labelled"
            )


def _number_in(path: Path) -> int | None:
    digits = re.findall(r"\d+", path.stem)
    return int(digits[-1]) if digits else None
