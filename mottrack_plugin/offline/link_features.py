"""The network's view of the tracks on both sides of each cut, and of the links between them.

A start is described as an end of the video played backwards. The factors bring each feature to a range of
about -2 to 2. Trained weights depend on them, so they are no settings.
"""

from typing import NamedTuple

import numpy as np

from ..structures.boxes import TO_CENTER_AND_SIZE, Pairs, box_centers, paired_iou
from ..structures.tracklets import Tracklets
from ..tracking.learned.features import border_nearness
from .chains import Chains
from .measures import Occlusion, contacts, statures

# An end is summed up by its last box, and by the means of its track's clear boxes over so many seconds.
_WINDOWS = np.array([0, 0.12, 0.35, 1.0, 3.0, 8.0])
CONTEXT_SECONDS = _WINDOWS[-1]
_GAIN, _SPEED_GAIN = 5, 0.7
# Beyond so many seconds, a gap is simply long.
_LONG_SECONDS = 15.0
# A link matters as the root of its shorter side's seconds, within these limits.
_MATTERING_SECONDS = (0.1, 3.0)
# The columns of `Boxes.values` after the four of centre and log size.
_STATURE, _SQUARED_STATURE, _TIME, _SCORE, _ONE = range(4, 9)


class Boxes(NamedTuple):
    """What no round changes. ``values`` are averaged over windows, and ``absent`` is how many fewer boxes a
    box's frame has than the fullest frames have."""

    tracklets: Tracklets
    occlusion: Occlusion
    steady: np.ndarray
    values: np.ndarray
    absent: np.ndarray

    @classmethod
    def of(cls, tracklets: Tracklets) -> "Boxes":
        occlusion, steady = Occlusion.of(tracklets, contacts(tracklets)), tracklets.steady_boxes
        positions, stature = steady @ TO_CENTER_AND_SIZE, statures(tracklets, occlusion.clearness)
        times = tracklets.times - tracklets.video.times[0]
        others = (stature, stature**2, times, tracklets.scores, np.ones(len(steady)))
        values = np.column_stack([positions[:, :2], np.log(positions[:, 2:]), *others])
        counts = np.bincount(tracklets.places)[tracklets.places]
        return cls(tracklets, occlusion, steady, values, np.quantile(counts, 0.9) - counts)


class Ends(NamedTuple):
    """For M pieces and K windows.

    Attributes:
        rows, times: (M,), of the last box of each.
        gaps, holds: (M,), the seconds to its track's next box or infinity, and the IoU with that box or 0.
        lengths: (M,), the seconds of the track up to here, within the longest window.
        means, ages: (M, K, 5) and (M, K). The mean centre, log size and stature, and how long ago that was.
        velocities: (M, K - 1, 4), from each mean to the next later one.
        units: (M, 5), what offsets from the means are measured in.
    """

    rows: np.ndarray
    times: np.ndarray
    gaps: np.ndarray
    holds: np.ndarray
    lengths: np.ndarray
    means: np.ndarray
    ages: np.ndarray
    velocities: np.ndarray
    units: np.ndarray
    features: list[np.ndarray]

    @classmethod
    def of(cls, boxes: Boxes, chains: Chains, direction: int) -> "Ends":
        """A ``direction`` of -1 gives the starts."""
        video, values, times = boxes.tracklets.video, boxes.values, boxes.values[:, _TIME]
        heads, rows = (chains.firsts, chains.lasts)[::direction]
        nexts = chains.following if direction > 0 else chains.preceding
        gaps = np.where(nexts >= 0, np.abs(times[heads[nexts]] - times[rows]), np.inf)
        holds = paired_iou(boxes.steady[heads[nexts]], boxes.steady[rows]) * (nexts >= 0)
        # At a low frame rate, each window still holds one more box than the last.
        seconds = np.maximum(_WINDOWS, np.arange(len(_WINDOWS)) * 1.01 * video.interval)
        order, starts, stops = chains.windows(times, seconds, direction)
        sums = (boxes.occlusion.clearness[:, None] * values)[order].cumsum(axis=0)
        sums = np.vstack([np.zeros(values.shape[1]), sums])
        sums = sums[stops] - sums[starts]
        means = sums / sums[..., _ONE:]
        means[:, 0] = values[rows]
        ages = np.abs(times[rows, None] - means[..., _TIME])
        lengths = np.abs(times[rows] - times[order[starts[:, -1]]])
        spans = np.abs(np.diff(ages))[..., None] + video.interval / 4
        velocities = -np.diff(means[..., :4], axis=1) / spans
        sizes = np.exp(means[:, 2, 2:4])
        units = np.column_stack([sizes, np.full((len(rows), 3), (1, 1, 0.5))])
        spreads = np.abs(means[:, -2:, _SQUARED_STATURE] - means[:, -2:, _STATURE] ** 2)
        features = [
            _GAIN * ((means[:, 1:, :5] - means[:, :1, :5]) / units[:, None]).reshape(len(rows), -1),
            _SPEED_GAIN * (velocities[:, :-1] / units[:, None, :4]).reshape(len(rows), -1),
            np.log(ages[:, 1:] + 0.02) + 2,
            3 * sums[..., _ONE] / (stops - starts) - 2,
            4 * means[:, :-1, _SCORE] - 3,
            np.log(spreads + 1e-4) / 2 + 3,
            _GAIN * means[:, -1, _STATURE],
            np.log(lengths + 0.03),
            np.log(np.minimum(np.abs(times[rows] - times[heads]), _WINDOWS[-1]) + 0.03) + 1,
            np.log(np.minimum(gaps, _LONG_SECONDS) * 30) - 1,
            nexts >= 0,
            4 * holds - 2,
            *(3 * each[rows] for each in boxes.occlusion),
            boxes.absent[rows].clip(-2, 6) / 2,
            means[:, 2, 2:4] - values[:, 2:4].mean(axis=0),
            means[:, 2, 2] - means[:, 2, 3],
            border_nearness(boxes.tracklets.boxes[rows], sizes, video.image_size),
            np.full(len(rows), direction),
        ]
        return cls(rows, times[rows], gaps, holds, lengths, means[..., :5], ages, velocities, units, features)


def link_features(boxes: Boxes, chains: Chains, ends: Ends, starts: Ends, pairs: Pairs) -> list[np.ndarray]:
    (rows, columns), tracklets = pairs, boxes.tracklets
    last, first = ends.rows[rows], starts.rows[columns]
    gaps = starts.times[columns] - ends.times[rows]
    units = np.sqrt(ends.units[rows] * starts.units[columns])[:, None]
    offsets = (starts.means[columns] - ends.means[rows]) / units
    before, after = (
        ends.velocities[rows, :3] / units[..., :4],
        -starts.velocities[columns, :3] / units[..., :4],
    )
    spans = (gaps[:, None] + ends.ages[rows, :3] + starts.ages[columns, :3])[..., None]
    errors = offsets[:, :3, :4] - spans * (before + after) / 2
    is_same_id = tracklets.former_ids[last] == tracklets.former_ids[first]
    return [
        _GAIN * offsets.reshape(len(rows), -1),
        _GAIN * errors.reshape(len(rows), -1),
        _GAIN * (offsets[:, 1, :2] - spans[:, 1] * before[:, 1, :2]),
        _GAIN * (offsets[:, 1, :2] - spans[:, 1] * after[:, 1, :2]),
        _SPEED_GAIN * (after - before)[..., :2].reshape(len(rows), -1),
        2 * (box_centers(tracklets.boxes[first]) - box_centers(tracklets.boxes[last])) / units[:, 0, :2],
        4 * paired_iou(boxes.steady[last], boxes.steady[first]) - 2,
        np.log(np.minimum(gaps, _LONG_SECONDS) * 30) - 1,
        2 / (tracklets.places[first] - tracklets.places[last]),
        2.0 * (tracklets.labels[last] != tracklets.labels[first]),
        2.0 * is_same_id - 1,
        2.0 * (is_same_id & (first == last + 1)) - 1,
        2.0 * (chains.following[rows] == columns) - 1,
    ]


def link_weights(ends: Ends, starts: Ends, pairs: Pairs) -> np.ndarray:
    return np.sqrt(np.minimum(ends.lengths[pairs[0]], starts.lengths[pairs[1]]).clip(*_MATTERING_SECONDS))
