"""The network's view of the pieces' ends and of the links between them.

A start is described as the end of the same piece played backwards. The factors bring each feature to a range
of about -2 to 2. Trained weights depend on them, so they are no settings.
"""

from typing import NamedTuple

import numpy as np

from ..structures.boxes import TO_CENTER_AND_SIZE, Pairs, paired_iou
from ..structures.tracklets import Tracklets
from ..tracking.learned.features import border_nearness
from .measures import Occlusion
from .runs import run_bounds

# An end is summed up by its last box, and by the means of its clear boxes over so many seconds.
_WINDOWS = np.array([0, 0.12, 0.35, 1.0, 3.0])
_GAIN, _SPEED_GAIN = 5, 0.7
# Beyond so many seconds, a piece is simply long, and so is a gap.
_LONG_SECONDS = 5.0


class Ends(NamedTuple):
    """For M pieces and K windows.

    Attributes:
        rows: (M,), the last box of each.
        means, ages: (M, K, 4) and (M, K). The mean centre and log size, and how long before the end that was.
        velocities: (M, K - 1, 4), from each mean to the next later one.
        units: (M, 4), what offsets from the means are measured in.
    """

    rows: np.ndarray
    means: np.ndarray
    ages: np.ndarray
    velocities: np.ndarray
    units: np.ndarray
    features: list[np.ndarray]

    @classmethod
    def of(cls, tracklets: Tracklets, occlusion: Occlusion, order: np.ndarray, direction: int) -> "Ends":
        """``order`` lists the rows by piece and frame. A ``direction`` of -1 gives the starts."""
        order = order[::direction]
        pieces, times = direction * tracklets.ids[order], direction * tracklets.times[order]
        firsts, lasts = (each[::direction] for each in run_bounds(pieces))
        positions = tracklets.steady_boxes[order] @ TO_CENTER_AND_SIZE
        positions[:, 2:] = np.log(positions[:, 2:])
        weights, rows = occlusion.clearness[order], order[lasts]
        values = np.column_stack([positions, times, tracklets.scores[order], np.ones(len(order))])
        sums = np.vstack([np.zeros(values.shape[1]), (weights[:, None] * values).cumsum(axis=0)])
        # At a low frame rate, each window still holds one more box than the last.
        windows = np.maximum(_WINDOWS, np.arange(len(_WINDOWS)) * 1.01 * tracklets.video.interval)
        # NumPy orders complex numbers by their real part first, so one search covers all pieces.
        keys = pieces + 1j * times
        starts = keys.searchsorted(keys[lasts, None] - 1j * windows)
        sums = sums[lasts + 1, None] - sums[starts]
        means = sums / sums[..., -1:]
        ages = np.maximum(times[lasts, None] - means[..., 4], 0)
        spans = np.diff(ages)[..., None] + tracklets.video.interval / 4
        velocities = -np.diff(means[..., :4], axis=1) / spans
        sizes = np.exp(means[:, 2, 2:4])
        units = np.column_stack([sizes, np.ones_like(sizes)])
        usual_size = positions[:, 2:].mean(axis=0)
        features = [
            _GAIN * ((means[:, 1:, :4] - means[:, :1, :4]) / units[:, None]).reshape(len(rows), -1),
            _SPEED_GAIN * (velocities / units[:, None]).reshape(len(rows), -1),
            np.log(ages[:, 1:] + 0.02) + 2,
            3 * sums[..., -1] / (lasts[:, None] + 1 - starts) - 2,
            4 * means[..., 5] - 3,
            np.log(np.minimum(times[lasts] - times[firsts], _LONG_SECONDS) + 0.03) + 1,
            2 / (lasts - firsts + 1),
            *(3 * each[rows] for each in occlusion),
            means[:, 2, 2:4] - usual_size,
            means[:, 2, 2] - means[:, 2, 3],
            border_nearness(tracklets.boxes[rows], sizes, tracklets.video.image_size),
            np.full(len(rows), direction),
        ]
        return cls(rows, means[..., :4], ages, velocities, units, features)


def link_features(tracklets: Tracklets, ends: Ends, starts: Ends, pairs: Pairs) -> list[np.ndarray]:
    """The rows of ``tracklets`` must be ordered by former id and frame."""
    (rows, columns), times, boxes = pairs, tracklets.times, tracklets.steady_boxes
    last, first = ends.rows[rows], starts.rows[columns]
    gaps = times[first] - times[last]
    units = np.sqrt(ends.units[rows] * starts.units[columns])[:, None]
    offsets = (starts.means[columns] - ends.means[rows]) / units
    before, after = ends.velocities[rows, :3] / units, -starts.velocities[columns, :3] / units
    spans = (gaps[:, None] + ends.ages[rows, :3] + starts.ages[columns, :3])[..., None]
    errors = offsets[:, :3] - spans * (before + after) / 2
    is_same_id = tracklets.former_ids[last] == tracklets.former_ids[first]
    return [
        _GAIN * offsets.reshape(len(rows), -1),
        _GAIN * errors.reshape(len(rows), -1),
        _GAIN * (offsets[:, 1, :2] - spans[:, 1] * before[:, 1, :2]),
        _GAIN * (offsets[:, 1, :2] - spans[:, 1] * after[:, 1, :2]),
        _SPEED_GAIN * (after - before)[..., :2].reshape(len(rows), -1),
        4 * paired_iou(boxes[last], boxes[first]) - 2,
        np.log(np.minimum(gaps, _LONG_SECONDS) * 30) - 1,
        2 / (tracklets.places[first] - tracklets.places[last]),
        2.0 * (tracklets.labels[last] != tracklets.labels[first]),
        # Whether the former tracks went on from this end, and came from before this start.
        np.append(np.diff(tracklets.former_ids) == 0, False)[last],
        np.append(False, np.diff(tracklets.former_ids) == 0)[first],
        2.0 * is_same_id - 1,
        2.0 * (is_same_id & (first == last + 1)) - 1,
    ]
