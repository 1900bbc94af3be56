"""Recent lessons, from which the training batches are drawn."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..tracking.learned.interface import Inputs, Targets
from .teacher import Lesson


class ReplayBuffer:
    """Holds lessons in shards of random frames of one clip, so that a batch takes few copies.

    Args:
        shards: So many are kept, and the oldest go first.
        shard_rows: About how many tracks and detections each has.
    """

    def __init__(self, shards: int, shard_rows: int, random: np.random.Generator) -> None:
        self._shards: deque[Lesson] = deque(maxlen=shards)
        self._weights: deque[float] = deque(maxlen=shards)
        self._odds = np.zeros(0)
        self._shard_rows, self._random = shard_rows, random

    def __len__(self) -> int:
        return len(self._shards)

    def add(self, lessons: Sequence[Lesson], weight: float) -> None:
        """They are drawn in proportion to ``weight``, and to the square root of their size, so that a
        lone object has a say beside a crowd."""
        order = self._random.permutation(len(lessons))
        rows = np.cumsum(
            [len(lessons[each].inputs.tracks) + len(lessons[each].inputs.detections) for each in order]
        )
        shards = np.split(order, np.flatnonzero(np.diff(rows // self._shard_rows)) + 1) if rows.any() else []
        for shard in shards:
            self._shards.append(_joined([lessons[each] for each in shard]))
            self._weights.append(weight / len(shards) ** 0.5)
        self._odds = np.cumsum(self._weights)

    def sample(self, shards: int) -> tuple[Inputs[Tensor], Targets[Tensor]]:
        drawn = self._odds.searchsorted(self._odds[-1] * self._random.random(shards))
        inputs, targets = _joined([self._shards[each] for each in drawn])
        tensors = [torch.from_numpy(each) for each in (*inputs, *targets)]
        tensors = [each.float() if each.is_floating_point() else each for each in tensors]
        return Inputs(*tensors[: len(inputs)]), Targets(*tensors[len(inputs) :])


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
    return Lesson(
        Inputs._make([*stacked, shifted(rows, tracks), shifted(columns, detections)]), Targets(*targets)
    )
