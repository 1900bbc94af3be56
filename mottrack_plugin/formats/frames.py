"""One frame of any source."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

_MAX_NAMED_RANGES = 10


@dataclass(frozen=True)
class Frame:
    """A frame as its source holds it.

    Attributes:
        number: Counts from 1, missing frames included.
        time: Seconds since frame 1. It always rises.
        image: BGR and upright, or ``None`` if not read.
        pixel_aspect: A pixel's width over its height, on screen.
    """

    number: int
    time: float
    image: np.ndarray | None = None
    pixel_aspect: float = 1.0


def name_frames(ranges: list[range]) -> str:
    """Such as ``frames 4, 21 to 30``, for a message."""
    names = [
        f"{each[0]} to {each[-1]}" if len(each) > 1 else str(each[0])
        for each in islice(ranges, _MAX_NAMED_RANGES)
    ]
    unnamed = sum(map(len, ranges[_MAX_NAMED_RANGES:]))
    noun = "frame" if sum(map(len, ranges)) == 1 else "frames"
    return f"{noun} {', '.join(names)}" + (f" and {unnamed} more" if unnamed else "")
