"""What a stream has shown so far of its objects and of its detector."""

import math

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
# The priors are those of a fair detector on people: its boxes' error, its scores, and its rate of faults.
_USUAL_LOG_ERROR, _USUAL_SCORE, _USUAL_SCORE_SPREAD, _USUAL_RATE = math.log(0.03), 0.8, 0.1, 0.05
# The columns of the means over steady matches.
_ERRORS, _SHAPES, _SCORE, _SQUARED_SCORE, _LABEL_CHANGES = slice(0, 4), slice(4, 6), 6, 7, 8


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


class RunningRate:
    """The same for how often something happens."""

    def __init__(self) -> None:
        self._events = self._count = 0.0

    @property
    def rate(self) -> float:
        return (self._events + _USUAL_RATE) / (self._count + 1)

    def add(self, events: int, count: int) -> None:
        if count:
            self._events, self._count = _KEPT * self._events + events, _KEPT * self._count + count


class SceneStatistics:
    """Means over confirmed tracks and their detections."""

    def __init__(self) -> None:
        squared_score = _USUAL_SCORE**2 + _USUAL_SCORE_SPREAD**2
        self._matches = RunningMeans(*[_USUAL_LOG_ERROR] * 4, 0, 0, _USUAL_SCORE, squared_score, _USUAL_RATE)
        self._misses, self._leftovers = RunningRate(), RunningRate()
        self._frames = 0

    def add(
        self, table: TrackTable, rows: np.ndarray, taken: Detections, offsets: np.ndarray, detected: int
    ) -> None:
        """Learn from a frame's matches, whose ``offsets`` from the predictions are in box sides."""
        self._frames += 1
        was_seen = (table.ids > 0) & (table.misses == 1)
        is_steady, seen = was_seen[rows], int(np.count_nonzero(was_seen))
        matches = np.empty((len(rows), len(self._matches.means)))
        matches[:, _ERRORS] = np.log(np.abs(offsets) + SMALLEST_SHARE)
        matches[:, _SHAPES] = np.log(table.state["position"].take(rows, axis=0)[:, 2:])
        matches[:, _SCORE], matches[:, _SQUARED_SCORE] = taken.scores, taken.scores**2
        matches[:, _LABEL_CHANGES] = table.labels[rows] != taken.labels
        self._matches.add(steady := matches.compress(is_steady, axis=0))
        self._misses.add(seen - len(steady), seen)
        self._leftovers.add(detected - len(rows), detected)

    def relative_scores(self, scores: np.ndarray) -> np.ndarray:
        mean, spread = self._score_moments()
        return (scores - mean) / spread

    def relative_sizes(self, sizes: np.ndarray) -> np.ndarray:
        """Logarithms of widths and heights (N, 2) against the usual ones, or 0 until those are known."""
        count = self._matches.count
        return np.log(sizes) * (count / (count + 1)) - self._matches.means[_SHAPES]

    def features(self, table: TrackTable, motion: TrailMotion) -> list[float]:
        step, (mean, spread), means = table.step, self._score_moments(), self._matches.means.tolist()
        rates = (self._misses.rate, self._leftovers.rate, means[_LABEL_CHANGES])
        return [
            # Before the second frame, the interval is only a guess.
            math.log(min(step.seconds * TICKS_PER_SECOND, 100)) if step.frame > 1 else 0,
            math.log(min(step.lateness, 100)),
            2 / math.sqrt(1 + min(self._frames, 100)),
            5 * (mean - _USUAL_SCORE),
            10 * spread,
            step.image_size is not None,
            *(4 * math.sqrt(each) for each in rates),
            *(math.log(each) / 2 for each in motion.noise_factor.tolist()),
            *(each - _USUAL_LOG_ERROR for each in means[_ERRORS]),
        ]

    def _score_moments(self) -> tuple[float, float]:
        mean, square = self._matches.means.item(_SCORE), self._matches.means.item(_SQUARED_SCORE)
        return mean, max(square - mean**2, 0) ** 0.5 + _SMALLEST_SCORE_SPREAD
