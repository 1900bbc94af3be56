"""Reporting a track on a frame where no detection continues it."""

import math
from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import box_areas, covered_shares, intersections, is_usable, pairwise_iou
from ..clock import TIME_TOLERANCE
from ..cues.appearance import Scorers
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import NO_EXTENSIONS, Extensions, Rule


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class CoastingRule(Rule):
    """A lost track is reported at its predicted box while it is likely to be behind a seen one:

    seconds lost <= coast_seconds * covered share * confidence^2 * min(seconds seen / steady_seconds, 1)

    Args:
        coast_seconds: Raising it trades misses for false positives. 0 switches the rule off.
        confidence_seconds: The time constant of the confidence, a running average of the track's scores.
        coast_min_inside: The share of the box that must be inside the image.
    """

    coast_seconds: float = option(0.8, search=(0.0, 3.0))
    steady_seconds: float = option(0.6, ABOVE_ZERO)
    confidence_seconds: float = option(1 / 6, ABOVE_ZERO)
    coast_min_inside: float = option(0.8, high=1)

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        return {"confidence": detections.scores.copy()}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        confidence, share = (
            table.state["confidence"],
            1 - math.exp(-table.step.seconds / self.confidence_seconds),
        )
        confidence[rows] += share * (detections.scores - confidence[rows])

    def extend(self, table: TrackTable, matched: np.ndarray, detections: Detections) -> Extensions:
        steadiness = np.minimum(table.seen_seconds / self.steady_seconds, 1)
        patience = self.coast_seconds * steadiness * table.state["confidence"] ** 2 + TIME_TOLERANCE
        is_due = (table.lost_seconds <= patience) & (table.ids > 0)
        is_due[matched] = False
        lost = np.flatnonzero(is_due)
        if not len(lost) or not len(matched):
            return NO_EXTENSIONS
        boxes = table.boxes[lost]
        is_hidden = table.lost_seconds[lost] <= patience[lost] * covered_shares(boxes, table.boxes[matched])
        if detections.image_size is not None:
            inside = intersections(boxes, np.array([[0, 0, *detections.image_size]]))
            is_hidden &= inside >= self.coast_min_inside * box_areas(boxes)
        return lost[is_hidden], boxes[is_hidden]


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class VerifiedExtensionRule(Rule):
    """The Bilinear LSTM paper's track extension: a lost track is reported at its predicted box, if no
    detection covers that box and the scorer still sees the track in it.

    Args:
        extend_seconds: For how long after its last detection. 0 switches the rule off.
        extend_iou: A detection that overlaps more covers the spot.
        extend_threshold: The probability that an extension needs.
        correct_boxes: Refine the boxes first, if the scorer has a corrector.
        head: Whose classifier decides.
    """

    scorers: Scorers
    extend_seconds: float = option(0.0)
    extend_iou: float = option(0.5, high=1)
    extend_threshold: float = option(0.5, high=1)
    correct_boxes: bool = True
    head: str = "joint"
    needs_scorer = keeps_image = True

    @property
    def is_active(self) -> bool:
        return self.extend_seconds > 0

    def extend(self, table: TrackTable, matched: np.ndarray, detections: Detections) -> Extensions:
        is_due = (table.ids > 0) & (table.lost_seconds <= self.extend_seconds + TIME_TOLERANCE)
        is_due[matched] = False
        is_due &= is_usable(table.boxes, detections.image_size)
        lost = np.flatnonzero(is_due)
        lost = lost[
            pairwise_iou(table.boxes[lost], detections.boxes).max(axis=1, initial=0) <= self.extend_iou
        ]
        if not len(lost) or detections.image is None:
            return NO_EXTENSIONS
        scorer, boxes = self.scorers.reading(detections), table.boxes[lost]
        if self.correct_boxes:
            boxes = scorer.corrected(detections.image, boxes)
        # The detections stand beside the guesses, so that the classifier sees the crowd around them.
        embeddings = np.vstack([scorer.embed(detections.image, boxes), detections.features[scorer.name]])
        scene = Detections.of(
            np.vstack([boxes, detections.boxes]),
            features={scorer.name: embeddings},
            image_size=detections.image_size,
        )
        odds = scorer.log_odds(table, scene, (lost, np.arange(len(lost))), self.head)
        is_verified = (1 + np.tanh(odds / 2)) / 2 > self.extend_threshold  # The logistic function.
        return lost[is_verified], boxes[is_verified]
