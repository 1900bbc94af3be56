"""A folder of images as frames, some of which may be missing."""

import logging
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import median_low

import numpy as np

from .frames import Frame, name_frames
from .images import find_skipped_names, read_image
from .sequence import Sequence, split_frames

logger = logging.getLogger(__name__)


def image_frames(
    sequence: Sequence,
    split: str,
    frame_rate: float,
    with_images: bool,
    detected: np.ndarray | None,
    needs_images: bool,
    is_read: Callable[[int], bool] | None,
) -> tuple[int, Iterator[Frame]]:
    """How many frames to expect, and the frames. The arguments are those of ``Source.frames``."""
    images, wanted = sequence.images_in(split), split_frames(split, sequence.length or 0)
    with_boxes = [] if detected is None else np.unique(detected).tolist()
    imageless = [number for number in with_boxes if number in wanted and number not in images]
    numbers = sorted([*images, *(() if needs_images else imageless)])
    # Where only every tenth frame was saved, say, the frame rate is that of the images.
    stride = median_low([after - before for before, after in pairwise(numbers)] or [1])
    gaps = [
        range(before + 1, after)
        for before, after in pairwise(numbers)
        if round((after - before) / stride) > 1
    ]
    _warn_of_missing(sequence, _merged(gaps, imageless), bool(imageless), needs_images)
    return len(numbers), (
        Frame(
            number,
            (number - 1) / (stride * frame_rate),
            read_image(images[number])
            if with_images and number in images and (not is_read or is_read(index))
            else None,
        )
        for index, number in enumerate(numbers)
    )


def _merged(gaps: list[range], numbers: list[int]) -> list[range]:
    merged: list[range] = []
    for each in sorted([*gaps, *(range(n, n + 1) for n in numbers)], key=lambda each: each.start):
        if merged and each.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, each.stop))
        else:
            merged.append(each)
    return merged


def _warn_of_missing(sequence: Sequence, missing: list[range], has_boxes: bool, needs_images: bool) -> None:
    if missing:
        outcome = "Their detections are left out, as this tracker needs images; fusion and motion do not"
        if not (has_boxes and needs_images):
            outcome = "Their detections are tracked without them" if has_boxes else "They have no results"
        logger.warning("%s: no images for %s. %s", sequence.image_folder, name_frames(missing), outcome)
    skips = find_skipped_names(sequence.images)
    if skips:
        logger.warning(
            "%s: the names skip from %s to %s%s, but frames count by position. To keep the gap, "
            "name the images by their frame numbers alone, from 1",
            sequence.image_folder,
            skips[0][0].name,
            skips[0][1].name,
            f" and in {len(skips) - 1} more places" if len(skips) > 1 else "",
        )
