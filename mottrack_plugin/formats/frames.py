"""One frame of any source."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    """``number`` counts from 1, and ``time`` is in seconds. ``image`` is BGR, or ``None`` if not read."""

    number: int
    time: float
    image: np.ndarray | None = None
