"""Recent lessons, from which the training batches are drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .teacher import Lesson


def into_shards(lessons: Sequence[Lesson], shard_rows: int, random: np.random.Generator) -> list[Lesson]:
    """Joins random frames of a clip, so that a batch takes few copies. Each shard has about ``shard_rows``
    tracks and detections."""
    order = random.permutation(len(lessons))
    rows = np.cumsum(
        [len(lessons[each].inputs.tracks) + len(lessons[each].inputs.detections) for each in order]
    )
    shards = np.split(order, np.flatnonzero(np.diff(rows // shard_rows)) + 1) if rows.any() else []
    return [_joined([lessons[each] for each in shard]) for shard in shards]


class ReplayBuffer:
    """Keeps so many ``shards``. The oldest go first."""

    def __init__(self, shards: int, random: np.random.Generator) -> None:
        self._shards: list[Lesson] = []
        self._weights = self._odds = np.zeros(0)
        self._capacity, self._random = shards, random

    def __len__(self) -> int:
        return len(self._shards)

    def add(self, shards: Sequence[Lesson], weight: float) -> None:
        """A clip is drawn in proportion to ``weight``, and to the square root of its size, so that a
        lone object has a say beside a crowd."""
        self._shards += shards
        del self._shards[: -self._capacity]
        added = np.full(len(shards), weight) / len(shards) ** 0.5
        self._weights = np.append(self._weights, added)[-self._capacity :]
        self._odds = np.cumsum(self._weights)

    def sample(self, shards: int) -> tuple[Any, Any]:
        """The inputs and the targets of so many shards, as tensors."""
        drawn = self._odds.searchsorted(self._odds[-1] * self._random.random(shards))
        inputs, targets = _joined([self._shards[each] for each in drawn])
        tensors = [torch.from_numpy(each) for each in (*inputs, *targets)]
        return inputs._make(tensors[: len(inputs)]), targets._make(tensors[len(inputs) :])


def _joined(lessons: Sequence[Lesson]) -> Lesson:
    """One lesson, as if all the frames lay side by side. Half precision halves the memory."""
    *features, rows, columns = zip(*(each.inputs for each in lessons), strict=True)
    tracks, detections = features[:2]

    def shifted(indices: Sequence[np.ndarray], owners: Sequence[np.ndarray]) -> np.ndarray:
        starts = np.cumsum([0, *map(len, owners[:-1])])
        return np.concatenate(indices) + starts.repeat([len(each) for each in indices])

    stacked = [np.concatenate(each, dtype=np.float16) for each in features]
    targets = (
        np.concatenate(each, dtype=np.float16)
        for each in zip(*(each.targets for each in lessons), strict=True)
    )
    inputs = lessons[0].inputs._make([*stacked, shifted(rows, tracks), shifted(columns, detections)])
    return Lesson(inputs, lessons[0].targets._make(targets))
