"""The network's view of tracks, detections and pairs, in units of box size and seconds.

The factors bring each feature to a range of about -2 to 2. Trained weights depend on them, so they are no
settings.
"""

from typing import NamedTuple

import numpy as np

from ...structures import Detections
from ...structures.boxes import (
    TO_CORNERS,
    Pairs,
    box_areas,
    box_centers,
    box_sizes,
    covered_shares,
    highest,
    intersections,
    overlapping_pairs,
    paired_iou,
)
from ..motion import TrailMotion
from ..motion.adaptive import TICKS_PER_SECOND
from ..motion.trail import sides_of
from ..table import TrackTable
from .interface import OFFSET_GAIN
from .statistics import SMALLEST_SHARE, SceneStatistics

# From offsets of centre and size to those of the left, top, right and bottom edge.
TO_EDGES = TO_CORNERS.astype(np.float32)
# The same to those of the middle, the feet, the width and the height.
_TO_FEET = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0.5, 0, 1]], dtype=np.float32)
# Beyond so many sides, a border is simply far; beyond so many hits, a track is simply old.
_FAR_SIDES, _OLD_HITS = 0.5, 60


class Crowding(NamedTuple):
    """For each detection: its highest IoU with another and with a better one, the largest share of it that
    another covers and that one in front covers, and the largest share of another that it covers."""

    iou: np.ndarray
    better_iou: np.ndarray
    covered: np.ndarray
    hidden: np.ndarray
    covering: np.ndarray

    @classmethod
    def of(cls, detections: Detections) -> "Crowding":
        boxes, scores, pairs = detections.boxes, detections.scores, overlapping_pairs(detections.boxes)
        own, other, areas = np.concatenate(pairs), np.concatenate(pairs[::-1]), box_areas(boxes)
        shared = np.concatenate([intersections(*(boxes.take(each, axis=0) for each in pairs))] * 2)
        own_areas, other_areas = areas.take(own), areas.take(other)
        iou, covered = shared / (own_areas + other_areas - shared), shared / own_areas
        # Of equal scores, the first counts as better.
        is_better = scores.take(other) - scores.take(own) + 1e-9 * np.sign(own - other) > 0
        is_in_front = boxes[:, 3].take(other) > boxes[:, 3].take(own)
        measures = (iou, iou * is_better, covered, covered * is_in_front, shared / other_areas)
        return cls(*(highest(own, each, len(boxes)) for each in measures))


def detection_features(
    detections: Detections, crowding: Crowding, scene: SceneStatistics
) -> list[np.ndarray]:
    scores, sizes = detections.scores, box_sizes(detections.boxes)
    return [
        4 * scores - 3,
        4 * detections.probabilities - 3,
        np.log((scores + 0.01) / (1.01 - scores)) / 2,
        scene.relative_scores(scores),
        *(3 * each for each in crowding),
        scene.relative_sizes(sizes),
        np.log(sizes[:, 0] / sizes[:, 1]),
        border_nearness(detections.boxes, sizes, detections.image_size),
    ]


def track_features(
    table: TrackTable, detections: Detections, displacements: np.ndarray, scene: SceneStatistics
) -> list[np.ndarray]:
    state, sizes = table.state, table.state["position"][:, 2:]
    covered, lost = state["covered"].copy(), np.flatnonzero(table.misses > 1)
    if len(lost):
        covered[lost] = covered_shares(table.boxes.take(lost, axis=0), detections.boxes)
    camera_shift = np.abs(state["last_position"][:, :2] - box_centers(table.last_boxes)) / sizes
    return [
        OFFSET_GAIN * displacements.reshape(len(table), -1),
        np.log(state["position_variance"][:, :2] / sizes**2) / 2 + 2,
        np.log(state["mean_innovation"] + SMALLEST_SHARE) + 3,
        OFFSET_GAIN * camera_shift,
        np.log(1 + table.lost_seconds * TICKS_PER_SECOND) - 1,
        2 / table.misses,
        np.log(np.minimum(table.hits, _OLD_HITS)) - 3,
        2.0 * (table.ids == 0),
        4 * table.scores - 3,
        scene.relative_scores(table.scores),
        4 * state["mean_score"] - 3,
        4 * state["best_score"] - 3,
        4 * state["hit_rate"] - 3,
        3 * covered,
        3 * state["hidden"],
        3 * state["mean_crowding"],
        np.tanh(state["report_odds"] / 4),
        scene.relative_sizes(sizes),
        np.log(sizes[:, 0] / sizes[:, 1]),
        border_nearness(table.boxes, sizes, table.step.image_size),
    ]


def pair_features(
    table: TrackTable, detections: Detections, pairs: Pairs, motion: TrailMotion, displacements: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """The features, and each pair's IoU with the prediction."""
    (rows, columns), position = pairs, table.state["position"]
    own, boxes = position.take(rows, axis=0), detections.boxes.take(columns, axis=0)
    offsets = (motion.measure(detections.boxes).take(columns, axis=0) - own) / sides_of(own)
    offsets = OFFSET_GAIN * offsets.astype(np.float32)
    from_last = offsets - OFFSET_GAIN * displacements[:, 0].take(rows, axis=0)
    from_slow_mean = from_last + OFFSET_GAIN * displacements[:, -1].take(rows, axis=0)
    shared = intersections(table.boxes.take(rows, axis=0), boxes)
    own_areas, areas = own[:, 2] * own[:, 3], box_areas(boxes)
    iou = shared / (own_areas + areas - shared)
    last_boxes = motion.to_boxes(table.state["last_position"]).take(rows, axis=0)
    features = [
        offsets,
        from_last.dot(TO_EDGES),
        from_slow_mean.dot(_TO_FEET),
        4 * iou - 2,
        4 * paired_iou(last_boxes, boxes) - 2,
        2 * shared / own_areas,
        2 * shared / areas,
        5 * (detections.scores.take(columns) - table.scores.take(rows)),
        2.0 * (table.labels.take(rows) != detections.labels.take(columns)),
    ]
    return features, iou


def border_nearness(boxes: np.ndarray, sizes: np.ndarray, image_size: tuple[int, int] | None) -> np.ndarray:
    """(N, 4): 0 for an edge that is far from its border, 1 for one that lies on it, and more beyond."""
    if image_size is None:
        return np.zeros((len(boxes), 4))
    gaps = (boxes - (0, 0, *image_size)) * (1, 1, -1, -1) / sizes.take((0, 1, 0, 1), axis=1)
    return np.minimum(np.maximum(1 - gaps / _FAR_SIDES, 0), 2) ** 2
