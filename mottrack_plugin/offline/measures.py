"""What several steps need to know of each box, and of the video as a whole."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..structures.boxes import TO_CENTER_AND_SIZE, box_areas, box_centers, highest, intersections
from ..structures.overlaps import Overlaps, find_overlaps
from ..structures.tracklets import Tracklets
from ..tracking.learned.statistics import SMALLEST_SHARE
from .runs import run_bounds

# Even a hidden box says a little about where its object is.
_LEAST_CLEARNESS = 0.03
# The median step of n tracks is taken for the camera's by a share of n / (n + this), if n is at least this.
_MIN_CROWD = 3
# No box is expected to be smaller than this share of its frame's mean height.
_LEAST_HEIGHT = 0.2
# One imagined box of a usual video steadies each of the means in `scene_features`.
_USUAL_ERROR, _USUAL_SPEED = 0.01, 1.0


class Occlusion(NamedTuple):
    """For each box: its highest IoU with another, the largest share of it that one in front covers, and the
    largest share of the smaller of the two that it has in common with another."""

    iou: np.ndarray
    hidden: np.ndarray
    contact: np.ndarray

    @classmethod
    def of(cls, tracklets: Tracklets, pairs: Overlaps) -> "Occlusion":
        boxes, areas = tracklets.boxes, box_areas(tracklets.boxes)
        own, other = pairs.rows, pairs.columns
        shared = intersections(boxes.take(own, axis=0), boxes.take(other, axis=0))
        hidden = shared / areas[own] * (boxes[other, 3] > boxes[own, 3])
        measures = (pairs.iou, hidden, shared / np.minimum(areas[own], areas[other]))
        return cls(*(highest(own, each, len(boxes)) for each in measures))

    @property
    def clearness(self) -> np.ndarray:
        return (1 - self.hidden) * (1 - self.iou) + _LEAST_CLEARNESS


def contacts(tracklets: Tracklets) -> Overlaps:
    pairs = find_overlaps(tracklets, tracklets)
    return pairs[pairs.rows != pairs.columns]


def statures(tracklets: Tracklets, clearness: np.ndarray) -> np.ndarray:
    """The log of each box's height over the height that others have in its place. On level ground, height is
    linear in the foot's row, with one slope for the video. So a stature does not depend on distance."""
    places, (tops, feet) = tracklets.places, tracklets.boxes.T[1::2]
    heights, mass = feet - tops, np.bincount(places, clearness)[places]
    usual, level = (np.bincount(places, clearness * each)[places] / mass for each in (heights, feet))
    lower, taller = (feet - level) / usual, heights / usual - 1
    slope = (clearness * lower) @ taller / ((clearness * lower) @ lower + 1)
    return np.log(heights / usual / np.maximum(1 + slope * lower, _LEAST_HEIGHT))


def steps_of(tracklets: Tracklets) -> np.ndarray:
    """The rows after which a track goes on in the very next frame. They must be ordered by track."""
    is_step = (np.diff(tracklets.ids) == 0) & (np.diff(tracklets.places) == 1)
    return np.flatnonzero(is_step & ~tracklets.video.is_cut[tracklets.places[1:]])


def path_residuals(tracklets: Tracklets) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a neighbour on both sides, and how far each lies from the line between those, in
    centre and size and as a share of its sides."""
    steps = steps_of(tracklets)
    rows = steps[1:][np.diff(steps) == 1]
    positions, times = tracklets.steady_boxes @ TO_CENTER_AND_SIZE, tracklets.times
    share = ((times[rows] - times[rows - 1]) / (times[rows + 1] - times[rows - 1]))[:, None]
    line = positions[rows - 1] + share * (positions[rows + 1] - positions[rows - 1])
    return rows, np.abs(positions[rows] - line) / np.tile(positions[rows, 2:], 2)


def with_crowd_shifts(tracklets: Tracklets) -> Tracklets:
    """Where the background's motion is unknown, the median step of the tracks stands for it."""
    video, rows = tracklets.video, steps_of(tracklets)
    steps, places = np.diff(box_centers(tracklets.boxes), axis=0)[rows], tracklets.places[rows + 1]
    firsts, lasts = run_bounds(frames := np.sort(places))
    counts, shifts = lasts - firsts + 1, np.zeros_like(video.shifts)
    for axis, values in enumerate(steps.T):
        ordered = values[np.lexsort((values, places))]
        medians = (ordered[(firsts + lasts) // 2] + ordered[(firsts + lasts + 1) // 2]) / 2
        shifts[frames[firsts], axis] = medians * (counts >= _MIN_CROWD) * counts / (counts + _MIN_CROWD)
    return tracklets.in_video(replace(video, shifts=np.where(np.isnan(video.shifts), shifts, video.shifts)))


def scene_features(tracklets: Tracklets, occlusion: Occlusion) -> np.ndarray:
    """How the video was filmed, how its objects move, and how good its boxes are. The rows must be detected
    boxes, ordered by track."""
    given = replace(tracklets, ids=tracklets.former_ids)
    order = np.lexsort((given.frames, given.ids))
    given, steps = given[order], steps_of(given[order])
    errors = np.log(np.vstack([path_residuals(given)[1], np.full(4, _USUAL_ERROR)]) + SMALLEST_SHARE / 3)
    positions = given.steady_boxes @ TO_CENTER_AND_SIZE
    speeds = np.abs(np.diff(positions, axis=0)[steps]) / np.tile(positions[steps, 2:], 2)
    speeds = np.vstack([speeds / np.diff(given.times)[steps, None], np.full(4, _USUAL_SPEED)])
    counts, gaps = np.bincount(given.places), np.diff(given.times)[np.diff(given.ids) == 0]
    shapes = np.log(positions[:, 2] / positions[:, 3])
    return np.array(
        [
            np.log(given.video.interval * 30),
            *(errors.mean(axis=0) + 4.5),
            np.quantile(errors.max(axis=1), 0.998) + 2,
            *np.log(speeds + 0.05).mean(axis=0),
            5 * given.scores.mean() - 4,
            10 * given.scores.std(),
            np.log(1 - len(steps) / len(given) + 0.002) + 3.5,
            np.log(len(np.unique(given.ids)) / len(given) + 0.002) + 4,
            np.log(np.count_nonzero(gaps > 1.5) / len(np.unique(given.ids)) + 0.02) + 2,
            5 * counts.std() / counts.mean() - 1,
            np.log(counts.mean()) - 2,
            4 * occlusion.iou.mean(),
            shapes.mean(),
            3 * shapes.std(),
            given.video.image_size is not None,
            tracklets.spare is not None,
        ]
    )
