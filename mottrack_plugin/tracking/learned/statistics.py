"""What a stream has shown so far of its objects and of its detector."""

import numpy as np

from ...structures import Detections
from ..motion import TrailMotion
from ..motion.adaptive import TICKS_PER_SECOND
from ..table import TrackTable

# Each frame leaves this share of the weight of those before, so a mean remembers about 100 frames.
_KEPT = 0.99
# Added to a share of a box's side before its logarithm is taken: about a pixel of a large box.
SMALLEST_SHARE = 0.003
_SMALLEST_SCORE_SPREAD = 0.03


class RunningMeans:
    """The means of some columns over recent frames. ``prior`` counts as one more row."""

    def __init__(self, *prior: float) -> None:
        self._prior = self.means = np.array(prior, dtype=float)
        self._sums, self.count = np.zeros(len(prior)), 0.0

    def add(self, values: np.ndarray) -> None:
        if len(values):
            self._sums = _KEPT * self._sums + np.ones(len(values)) @ values
            self.count = _KEPT * self.count + len(values)
            self.means = (self._sums + self._prior) / (self.count + 1)


class SceneStatistics:
    """Means over confirmed tracks and their detections. The priors are those of a fair detector on people."""

    def __init__(self) -> None:
        self._innovations = RunningMeans(*[np.log(0.03)] * 4)
        self._scores = RunningMeans(0.8, 0.8**2 + 0.1**2)
        self._shapes = RunningMeans(0, 0)
        self._label_changes, self._misses, self._leftovers = (RunningMeans(0.05) for _ in range(3))
        self._frames = 0

    def add(
        self, table: TrackTable, rows: np.ndarray, taken: Detections, offsets: np.ndarray, detected: int
    ) -> None:
        """Learn from a frame's matches, whose ``offsets`` from the predictions are in box sides."""
        self._frames += 1
        is_steady, is_missed = (table.ids > 0) & (table.misses == 1), np.ones((len(table), 1))
        is_missed[rows] = 0
        self._misses.add(is_missed[is_steady])
        self._leftovers.add(np.arange(detected)[:, None] >= len(rows))
        steady = np.flatnonzero(is_steady[rows])
        self._innovations.add(np.log(np.abs(offsets.take(steady, axis=0)) + SMALLEST_SHARE))
        self._scores.add(taken.scores[steady, None] ** (1, 2))
        self._shapes.add(np.log(table.state["position"][rows[steady], 2:]))
        self._label_changes.add((table.labels[rows] != taken.labels)[steady, None])

    def relative_scores(self, scores: np.ndarray) -> np.ndarray:
        mean, spread = self._score_moments()
        return (scores - mean) / spread

    def relative_sizes(self, sizes: np.ndarray) -> np.ndarray:
        """Logarithms of widths and heights (N, 2) against the usual ones, or 0 until those are known."""
        count = self._shapes.count
        return (np.log(sizes) * count - self._shapes.means * (count + 1)) / (count + 1)

    def features(self, table: TrackTable, motion: TrailMotion) -> np.ndarray:
        step, (mean, spread) = table.step, self._score_moments()
        rates = np.concatenate([self._misses.means, self._leftovers.means, self._label_changes.means])
        others = (
            np.log(min(step.seconds * TICKS_PER_SECOND, 100)),
            np.log(min(step.lateness, 100)),
            2 / np.sqrt(1 + min(self._frames, 100)),
            5 * (mean - 0.8),
            10 * spread,
            step.image_size is not None,
        )
        return np.concatenate(
            [
                others,
                4 * np.sqrt(rates),
                np.log(motion.noise_factor) / 2,
                self._innovations.means - np.log(0.03),
            ]
        )

    def _score_moments(self) -> tuple[float, float]:
        mean, square = self._scores.means
        return mean, max(square - mean**2, 0) ** 0.5 + _SMALLEST_SCORE_SPREAD
