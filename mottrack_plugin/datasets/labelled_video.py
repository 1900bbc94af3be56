"""One video's true tracks, and the features of their boxes. Shapes: T frames, M people, K boxes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..formats.crops import cut_crops
from ..formats.images import read_image
from ..formats.sequence import PEDESTRIAN, Sequence
from ..structures.boxes import box_sizes
from .jitter import DETECTOR_ERRORS, jitter_boxes

Encode = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass
class LabelledVideo:
    """Attributes:
    slots: (T, M), a person's row in ``boxes`` (K, 4), or -1 where they cannot be seen.
    times, people: (K,), each box's place in ``slots``.
    variants: (3, K, 4), fixed jittered copies of the boxes, one for each of ``DETECTOR_ERRORS``.
    features: (3, K, channels) of those, while the encoder is frozen.
    """

    name: str
    images: list[Path]
    image_size: tuple[int, int]
    frame_rate: float
    slots: np.ndarray
    times: np.ndarray
    people: np.ndarray
    boxes: np.ndarray
    variants: np.ndarray
    features: np.ndarray | None = None

    @classmethod
    def read(
        cls, sequence: Sequence, split: str, classes: Collection[int], min_visibility: float, clip: bool
    ) -> "LabelledVideo":
        images = sequence.images_in(split)
        size = read_image(next(iter(images.values()))).shape[1::-1]
        rows = sequence.read_training_labels()
        inside = rows.boxes.clip(0, size * 2)
        # Flag 0 marks every row of the classes that are not scored, and unreliable pedestrians.
        is_wanted = np.isin(rows.classes, list(classes)) & ((rows.scores != 0) | (rows.classes != PEDESTRIAN))
        if sequence.class_names is not None:
            is_wanted = rows.scores != 0
        is_wanted &= (
            np.isin(rows.frames, list(images)) & (rows.ids >= 0) & (rows.visibility >= min_visibility)
        )
        is_wanted &= (box_sizes(inside) >= 1).all(axis=1)
        boxes = (inside if clip else rows.boxes)[is_wanted]
        times = np.searchsorted(list(images), rows.frames[is_wanted])
        ids, people = np.unique(rows.ids[is_wanted], return_inverse=True)
        slots = np.full((len(images), len(ids)), -1, dtype=np.int32)
        slots[times, people] = np.arange(len(boxes))
        random = np.random.default_rng(0)
        variants = np.stack([jitter_boxes(boxes, std, random) for std in DETECTOR_ERRORS])
        return cls(
            sequence.name,
            list(images.values()),
            size,
            sequence.frame_rate,
            slots,
            times,
            people,
            boxes,
            variants,
        )

    def crops(self, rows: np.ndarray, boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """The crops of ``boxes``, each from the frame of its entry in ``rows``."""
        crops = np.zeros((len(rows), size[1], size[0], 3), dtype=np.uint8)
        for time in np.unique(self.times[rows]):
            here = self.times[rows] == time
            crops[here] = cut_crops(read_image(self.images[time]), boxes[here], size)
        return crops

    def encode_frame(self, time: int, encode: Encode) -> np.ndarray:
        """The features (3, boxes, channels) of one frame, from a single look at it."""
        boxes = self.variants[:, slice(*self.times.searchsorted([time, time + 1]))]
        features = encode(read_image(self.images[time]), boxes.reshape(-1, 4))
        return features.astype(np.float16).reshape(*boxes.shape[:2], -1)
