"""What the episode dataset hands to the scorer's training.

Shapes: T frames, M tracks, K boxes.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class BoxBatch:
    """K jittered ``boxes``, their ``true_boxes`` and ``identities``, and their ``appearance``.

    That is (K, height, width, 3) crops while the encoder learns, and (K, channels) once it is frozen.
    """

    boxes: np.ndarray
    true_boxes: np.ndarray
    identities: np.ndarray
    appearance: np.ndarray


@dataclass(frozen=True)
class Episode:
    """A stretch of video in which every track is scored against every detection.

    Attributes:
        slots: (T, M), each detection's row in ``batch``; -1 where a track has none.
        is_remembered: (T, M). A dropped detection may still be scored, but its track counts a miss.
        keys: (M,), rising: who the tracks are.
        first_scored: The frames from this one on count for the loss.
        max_misses: A track that misses more frames in a row ends, and starts anew if seen again.
        stream: For a real episode, its video: the state at ``start + stride`` passes to the next one.
    """

    batch: BoxBatch
    slots: np.ndarray
    is_remembered: np.ndarray
    keys: np.ndarray
    first_scored: int
    max_misses: int
    image_size: tuple[int, int]
    frame_rate: float
    stream: int | None = None
    start: int = 0
    stride: int = 0
