"""The last word on each box: whether it stays, and how far it moves towards a smooth path."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TASK_UTILS
from scipy.ndimage import gaussian_filter1d

from ..structures.boxes import TO_CENTER_AND_SIZE, TO_CORNERS, highest, is_usable
from ..structures.tracklets import Tracklets
from ..tracking.learned.cue import SMALLEST_SIDE, joined_features
from ..tracking.learned.features import border_nearness
from ..tracking.learned.interface import OFFSET_GAIN
from ..tracking.motion.trail import sides_of
from ..tracking.part import ABOVE_ZERO, option
from .interface import NO_INPUTS, Network
from .measures import Occlusion, contacts, scene_features, steps_of
from .runs import run_bounds, run_numbers
from .step import Step

# The deviations of the smoothers' Gaussian windows, in frames, and how many of those each window reaches.
_DEVIATIONS, _REACH = (0.8, 1.6, 3.2, 6.4, 14), 2.5
_UNSTEADY_DEVIATIONS, _STRICT_DEVIATIONS = (2, 8), (8, 30)
# What a box that was only guessed counts in a smoother.
_GUESS_WEIGHT = 0.005
# Beyond so many seconds, a track is simply long, and a detection simply far.
_LONG_SECONDS = 4.0
# The network takes so many boxes at once, which bounds the memory.
_BOXES_AT_ONCE = 20_000


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LearnedRefiner(Step):
    """Drops the boxes that are likely false, and with them false tracks. It moves the others by learned
    shares of the way to several smoothed paths, so it cannot learn one detector's bias.

    Args:
        keep_threshold: The probability that a box needs. Raising it trades false positives for misses.
        smooth_boxes: False leaves the boxes where they are.
    """

    network: Network
    keep_threshold: float = option(0.45, high=1 - ABOVE_ZERO)
    smooth_boxes: bool = True

    def __call__(self, tracklets: Tracklets) -> Tracklets:
        features = box_features(tracklets)
        parts = np.array_split(features, len(features) // _BOXES_AT_ONCE + 1)
        decisions = [self.network.decide(NO_INPUTS._replace(boxes=each)) for each in parts]
        _, odds, offsets = map(np.concatenate, zip(*decisions, strict=True))
        if self.smooth_boxes:
            positions = tracklets.boxes @ TO_CENTER_AND_SIZE
            offsets[:, 2:] = np.maximum(offsets[:, 2:], SMALLEST_SIDE - 1)
            tracklets = replace(tracklets, boxes=tracklets.boxes + offsets * sides_of(positions) @ TO_CORNERS)
        is_likely = (1 + np.tanh(odds / 2)) / 2 >= self.keep_threshold
        return tracklets[is_likely & is_usable(tracklets.boxes, tracklets.video.image_size)]


def box_features(tracklets: Tracklets) -> np.ndarray:
    """The factors bring each to a range of about -2 to 2. Trained weights depend on them."""
    is_detected, is_given = tracklets.detection_index >= 0, tracklets.former_ids > 0
    pairs = contacts(tracklets)
    occlusion, scores = Occlusion.of(tracklets, pairs), tracklets.scores * is_detected
    positions = tracklets.steady_boxes @ TO_CENTER_AND_SIZE
    sides, times = sides_of(positions), tracklets.times
    windows = _Windows(tracklets)
    weights = is_detected * (tracklets.scores**2 + _GUESS_WEIGHT) * occlusion.clearness**0.5 + _GUESS_WEIGHT
    fits = [windows.line(each, weights, positions) for each in _DEVIATIONS]
    # The camera's motion may be a poor guess, and the clearest boxes may lie far off.
    unsteady = tracklets.boxes @ TO_CENTER_AND_SIZE
    strict = weights * (occlusion.clearness * tracklets.scores**2) ** 2 + _GUESS_WEIGHT**2
    ways = [
        *(fitted - positions for fitted, _ in fits),
        *(windows.line(each, weights, unsteady)[0] - unsteady for each in _UNSTEADY_DEVIATIONS),
        *(windows.line(each, strict, positions)[0] - positions for each in _STRICT_DEVIATIONS),
    ]
    offsets = [OFFSET_GAIN * each / sides for each in ways]
    nearby = np.column_stack(
        [scores, is_detected, is_given, occlusion.hidden, np.abs(offsets[1]).mean(axis=1)]
    )

    firsts, lasts = run_bounds(tracklets.ids)
    tracks = np.arange(len(firsts)).repeat(lasts - firsts + 1)
    detected = np.bincount(tracks, is_detected)[tracks]
    standing = detected * (1 + is_detected)
    # A rider on a bicycle is no second box on it.
    pairs = pairs[tracklets.labels[pairs.rows] == tracklets.labels[pairs.columns]]
    is_outranked = standing[pairs.columns] > standing[pairs.rows]
    given = Occlusion(*(each[is_given] for each in occlusion))
    features = [
        *offsets,
        2.0 * is_detected - 1,
        2.0 * is_given - 1,
        4 * tracklets.scores - 3,
        *(windows.mean(each, nearby) * (4, 3, 3, 3, 2) - (3, 2, 2, 0, 1) for each in _DEVIATIONS[1::3]),
        *(np.log(each + 0.02) + 2 for each in _seconds_to_detections(tracklets)),
        np.log(np.minimum(times - times[firsts][tracks], _LONG_SECONDS) + 0.03),
        np.log(np.minimum(times[lasts][tracks] - times, _LONG_SECONDS) + 0.03),
        np.log(np.minimum(detected * tracklets.video.interval, _LONG_SECONDS) + 0.03),
        4 * np.bincount(tracks, scores)[tracks] / np.maximum(detected, 1) - 3,
        4 * highest(tracks, scores, len(firsts))[tracks] - 3,
        *(3 * each for each in occlusion),
        3 * highest(pairs.rows, pairs.iou * is_outranked, len(tracks)),
        3 * highest(pairs.rows, pairs.iou * is_detected[pairs.columns], len(tracks)),
        np.log(np.abs(fits[2][1][:, :2]) / sides[:, :2] + 0.1),
        np.log(sides[:, 1]) - np.log(sides[:, 1]).mean(),
        np.log(sides[:, 0] / sides[:, 1]),
        border_nearness(tracklets.boxes, sides[:, :2], tracklets.video.image_size),
    ]
    return joined_features(features, scene_features(tracklets[is_given], given))


class _Windows:
    """Gaussian windows along each unbroken stretch of a track. Empty rows keep the stretches apart."""

    def __init__(self, tracklets: Tracklets) -> None:
        is_break = np.ones(len(tracklets), dtype=bool)
        is_break[steps_of(tracklets)] = False
        stretches = run_numbers(is_break[:-1])
        self._rows = np.arange(len(tracklets)) + stretches * round(_REACH * max(_STRICT_DEVIATIONS) + 1)
        self._times = (tracklets.times - tracklets.times[run_bounds(stretches)[0]][stretches])[:, None]
        self._least_variance = (tracklets.video.interval / 10) ** 2

    def mean(self, deviation: float, values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        table = np.zeros((1 + values.shape[1], self._rows[-1] + 1))
        table[0, self._rows], table[1:, self._rows] = weights, values.T * weights
        sums = gaussian_filter1d(table, deviation, mode="constant", truncate=_REACH).take(self._rows, axis=1)
        return (sums[1:] / sums[0]).T

    def line(
        self, deviation: float, weights: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The value and the slope of the straight line that fits each window best."""
        times = self._times
        means = self.mean(deviation, np.hstack([times, times**2, values, times * values]), weights)
        time, square, value, product = np.split(means, [1, 2, 2 + values.shape[1]], axis=1)
        slopes = (product - time * value) / (np.maximum(square - time**2, 0) + self._least_variance)
        return value + slopes * (times - time), slopes


def _seconds_to_detections(tracklets: Tracklets) -> list[np.ndarray]:
    """From each box to its track's last detection, and to its next."""
    rows, times, found = np.arange(len(tracklets)), tracklets.times, []
    is_detected = tracklets.detection_index >= 0
    last = np.maximum.accumulate(np.where(is_detected, rows, 0))
    following = np.minimum.accumulate(np.where(is_detected, rows, rows[-1])[::-1])[::-1]
    for other in (last, following):
        is_there = is_detected[other] & (tracklets.ids[other] == tracklets.ids)
        found.append(
            np.where(is_there, np.minimum(np.abs(times[other] - times), _LONG_SECONDS), _LONG_SECONDS)
        )
    return found
