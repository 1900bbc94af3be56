"""Our default association: all cues add up to one log-odds for each pair, and one assignment decides.

Shapes: M tracks, N detections, P pairs. A track's memory is its evidence, its confidence, and then
whatever a subclass remembers of its looks.
"""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError, require_range
from .adaptive_filter import AdaptiveFilter, warp_states
from .assignment import Pairs, best_pairs
from .boxes import box_areas, box_centers, intersections, nearby_pairs, paired_iou, touching_pairs
from .camera import CameraMotion, crowd_shift
from .life_cycle import Extensions, LifeCycle
from .records import Detections, Tracks, View
from .table import TrackTable

_EVIDENCE, _CONFIDENCE, _LOOKS = 0, 1, slice(2, None)
_LIFE_CYCLE: dict[str, Any] = {
    "min_score": 0.1,
    "birth_score": 0.52,
    "max_lost_seconds": 3.0,
    "duplicate_iou": 1.0,
}

_VAGUENESS_WEIGHT, _TENTATIVE_PENALTY, _YOUTH_WEIGHT = 0.53, 2.4, 0.2
_GROWN_SECONDS, _STEADY_SECONDS, _CONFIDENCE_SECONDS = 1.0, 0.6, 1 / 6
_RETURN_SECONDS = 0.5
_NEUTRAL_LOOKS = 0.6
# A detection adds evidence by as much as its score exceeds birth_score plus this.
_EVIDENCE_MARGIN = 0.09
# Below this frame rate, waiting for one more frame costs more than it saves.
_CONFIRMING_RATE = 10
_FOREGROUND_SCORE = 0.5
_MIN_INSIDE = 0.8
_DETECTION_SHARE = 0.4


class Fusion(LifeCycle):
    """Uses motion, overlap and scores, and the camera's motion if it gets frames.

    Args:
        match_bias: Added to every pair's log-odds. Raising it lets tracks take more doubtful boxes.
        overlap_weight, motion_weight, score_weight, appearance_weight: Of the IoU with the predicted
            box, the distance from it, the detection's score, and a subclass's appearance log-odds.
        strong_score: Weaker detections are often hidden objects. They carry a track on, but teach
            nothing about its looks or about the scene.
        birth_iou: A detection that overlaps a better one by more starts no track.
        birth_evidence: What a new track must gather to get an id: a few good boxes, or many fair ones.
        coast_seconds: How long a sure track is still reported while others wholly cover it.
        return_odds: Appearance log-odds above these bring a lost track back, wherever it turns up.
        compensate_camera: Move the tracks with the background or, failing that, with the crowd.
    """

    kalman: AdaptiveFilter
    TUNABLE: ClassVar = LifeCycle.TUNABLE | {
        "match_bias": (3.0, 10.0),
        "overlap_weight": (0.0, 8.0),
        "motion_weight": (0.2, 1.5),
        "score_weight": (0.0, 10.0),
        "strong_score": (0.3, 0.9),
        "birth_evidence": (0.0, 1.0),
        "coast_seconds": (0.0, 3.0),
    }

    def __init__(
        self,
        match_bias: float = 6.6,
        overlap_weight: float = 4.9,
        motion_weight: float = 0.8,
        score_weight: float = 5.9,
        appearance_weight: float = 0.0,
        strong_score: float = 0.7,
        birth_iou: float = 0.5,
        birth_evidence: float = 0.25,
        coast_seconds: float = 0.8,
        return_odds: float = 1.5,
        compensate_camera: bool = True,
        **life_cycle: Any,
    ) -> None:
        self.match_bias = require_range("match_bias", match_bias, 0)
        self.overlap_weight = require_range("overlap_weight", overlap_weight, 0)
        self.motion_weight = require_range("motion_weight", motion_weight, 0)
        self.score_weight = require_range("score_weight", score_weight, 0)
        self.appearance_weight = require_range("appearance_weight", appearance_weight, 0)
        self.strong_score = require_range("strong_score", strong_score, 0, 1)
        self.birth_iou = require_range("birth_iou", birth_iou, 0, 1)
        self.birth_evidence = require_range("birth_evidence", birth_evidence, 0)
        self.coast_seconds = require_range("coast_seconds", coast_seconds, 0)
        self.return_odds = require_range("return_odds", return_odds, 0)
        self.compensate_camera = self.uses_frames = compensate_camera
        if "kalman" in life_cycle:
            raise InputError("this tracker has a filter of its own, and takes no `kalman`")
        super().__init__(**(_LIFE_CYCLE | life_cycle))

    def appearance_odds(self, looks: np.ndarray, detections: Detections, pairs: Pairs) -> np.ndarray:
        """The log-odds (P,) from appearance alone, given all tracks' remembered ``looks``."""
        return np.full(len(pairs[0]), _NEUTRAL_LOOKS)

    def next_looks(self, looks: np.ndarray | None, detections: Detections) -> np.ndarray:
        """What tracks with these ``looks``, or new ones, remember after taking a detection each."""
        return np.zeros((len(detections), 0))

    def new_filter(self) -> AdaptiveFilter:
        return AdaptiveFilter(self.frame_rate)

    def reset(self, frame_rate: float = 30.0, score_range: tuple[float, float] | None = None) -> None:
        super().reset(frame_rate, score_range)
        self._camera = CameraMotion()

    def prepare(self, detections: Detections, view: View) -> tuple[Detections, View]:
        detections, view = super().prepare(detections, view)
        if self.compensate_camera and view.warp is None and view.read_image is not None:
            view = replace(view, warp=self.camera_motion(view.read_image(), detections))
        return detections, view

    def camera_motion(self, image: np.ndarray, detections: Detections) -> np.ndarray | None:
        return self._camera(image, detections.boxes[detections.scores >= _FOREGROUND_SCORE])

    def _take(self, detections: Detections) -> Tracks:
        if self.compensate_camera and self.view.warp is not None:
            warp_states(self.table.motion, self.view.warp)
        return super()._take(detections)

    def associate(self, detections: Detections) -> Pairs:
        table = self.table
        rows, columns = self._candidates(detections)
        if self.compensate_camera and self.view.warp is None:
            self._follow_crowd(detections, rows, columns)
        gains = self._gains_from_boxes(detections, rows, columns)
        if self.appearance_weight and len(rows):
            odds = self.appearance_odds(table.memory[:, _LOOKS], detections, (rows, columns))
            gains += self.appearance_weight * detections.scores[columns] * (odds - _NEUTRAL_LOOKS)
            may_return = self._is_long_lost()[rows] & (detections.scores[columns] >= self.strong_score)
            gains = np.maximum(gains, np.where(may_return, odds - self.return_odds, 0))
        chosen = best_pairs(rows, columns, gains)
        rows, columns = rows[chosen], columns[chosen]
        is_reliable = (table.misses[rows] == 1) & (detections.scores[columns] >= self.strong_score)
        self.kalman.adapt(table.motion, rows, detections.boxes[columns], is_reliable)
        return rows, columns

    def may_start(self, detections: Detections, unmatched: np.ndarray) -> np.ndarray:
        newcomers = super().may_start(detections, unmatched)
        if not len(newcomers):
            return newcomers
        rows, others = touching_pairs(detections.boxes[newcomers], detections.boxes)
        own, rank = newcomers[rows], np.argsort(np.argsort(-detections.scores, kind="stable"))
        is_echo = (rank[others] < rank[own]) & (detections.labels[others] == detections.labels[own])
        is_echo &= paired_iou(detections.boxes[own], detections.boxes[others]) > self.birth_iou
        return np.delete(newcomers, rows[is_echo])

    def is_proven(self, frame: int) -> np.ndarray:
        if not len(self.table):
            return np.zeros(0, dtype=bool)
        evidence = self.table.memory[:, _EVIDENCE]
        hits = min(self.confirm_hits, math.ceil(self.frame_rate / _CONFIRMING_RATE))
        return evidence >= 0 if frame == 1 else (evidence >= self.birth_evidence) & (self.table.hits >= hits)

    def first_memory(self, detections: Detections) -> np.ndarray:
        parts = [self._evidence(detections), detections.scores, self.next_looks(None, detections)]
        return np.column_stack(parts).astype(np.float32)

    def next_memory(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> np.ndarray:
        memory = table.memory.copy()
        memory[rows, _EVIDENCE] += self._evidence(detections)
        share = 1 - math.exp(-1 / (self.frame_rate * _CONFIDENCE_SECONDS))
        memory[rows, _CONFIDENCE] += share * (detections.scores - memory[rows, _CONFIDENCE])
        if self.appearance_weight and (is_strong := detections.scores >= self.strong_score).any():
            seen = rows[is_strong]
            memory[seen, _LOOKS] = self.next_looks(memory[seen, _LOOKS], detections[is_strong])
        return memory

    def extend(self, rows: np.ndarray, detections: Detections) -> Extensions:
        """A lost track is reported while it is likely to be behind a seen one."""
        table = self.table
        if not len(rows):
            return super().extend(rows, detections)
        steadiness = np.minimum(table.hits / (_STEADY_SECONDS * self.frame_rate), 1)
        patience = self.coast_seconds * self.frame_rate * steadiness * table.memory[:, _CONFIDENCE] ** 2
        patience[rows] = 0
        lost = np.flatnonzero((table.misses <= patience) & (table.ids > 0))
        if not len(lost):
            return super().extend(rows, detections)
        predicted = table.filtered_boxes()
        boxes, seen, cover = predicted[lost], predicted[rows], np.zeros(len(lost))
        first, second = touching_pairs(boxes, seen)
        np.maximum.at(cover, first, intersections(boxes[first], seen[second]))
        areas = box_areas(boxes)
        is_hidden = table.misses[lost] * areas <= patience[lost] * cover
        if self.view.size is not None:
            is_hidden &= intersections(boxes, np.array([[0, 0, *self.view.size]])) >= _MIN_INSIDE * areas
        return lost[is_hidden], boxes[is_hidden]

    def shown_boxes(self, table: TrackTable) -> np.ndarray:
        """The filter lags behind a sure detection, so the box is drawn a little towards that."""
        boxes = super().shown_boxes(table)
        return boxes + _DETECTION_SHARE * table.scores[:, None] ** 2 * (table.boxes - boxes)

    def _evidence(self, detections: Detections) -> np.ndarray:
        return detections.scores - self.birth_score - _EVIDENCE_MARGIN * min(2 * (1 - self.birth_score), 1)

    def _is_long_lost(self) -> np.ndarray:
        return (self.table.ids > 0) & (self.table.misses > _RETURN_SECONDS * self.frame_rate)

    def _candidates(self, detections: Detections) -> Pairs:
        """Pairs of one class within the track's reach. With appearance, a long-lost track reaches all."""
        table = self.table
        reach = self.kalman.reach(table.motion)
        if self.appearance_weight:
            reach[self._is_long_lost()] = np.inf
        rows, columns = nearby_pairs(table.motion[:, 0, :2], reach, box_centers(detections.boxes))
        is_same_class = table.labels[rows] == detections.labels[columns]
        return rows[is_same_class], columns[is_same_class]

    def _follow_crowd(self, detections: Detections, rows: np.ndarray, columns: np.ndarray) -> None:
        table = self.table
        is_sure = ((table.misses == 1) & (table.ids > 0))[rows] & (detections.scores >= self.strong_score)[
            columns
        ]
        pairs = (rows[is_sure], columns[is_sure])
        table.motion[:, 0, :2] += crowd_shift(table.filtered_boxes(), detections.boxes, pairs)

    def _gains_from_boxes(self, detections: Detections, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        table, scores = self.table, detections.scores
        youth = -np.log(np.minimum(table.hits / (_GROWN_SECONDS * self.frame_rate), 1))
        of_track = self.match_bias - _TENTATIVE_PENALTY * (table.ids == 0) - _YOUTH_WEIGHT * youth
        overlap = paired_iou(
            table.filtered_boxes().take(rows, axis=0), detections.boxes.take(columns, axis=0)
        )
        distance, vagueness = self.kalman.surprise(table.motion, detections.boxes, scores, (rows, columns))
        of_pair = (
            self.overlap_weight * overlap - self.motion_weight * distance - _VAGUENESS_WEIGHT * vagueness
        )
        return of_track[rows] + of_pair - self.score_weight * (1 - scores[columns])
