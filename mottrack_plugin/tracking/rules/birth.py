"""Which detections start a track, and when a track gets its id."""

import math
from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import box_areas, box_centers, paired_iou, touching_pairs
from ..part import ABOVE_ZERO, option
from ..table import TrackTable
from .base import Rule


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class BirthRule(Rule):
    """Also holds to ``Detections.birth_boxes``, for the public-detection protocol.

    Args:
        birth_score: Weaker detections start no track. Raising it trades false tracks for misses.
        birth_iou: A detection that overlaps a better one of its class by more starts no track.
        sure_score, sure_birth_iou: From this score on, that limit is at least this IoU. A detector is
            seldom sure of a duplicate, so such a box is another object.
    """

    birth_score: float = option(high=1, search=(0.2, 0.9))
    birth_iou: float = option(1.0, high=1)
    sure_score: float = option(0.88, high=1)
    sure_birth_iou: float = option(0.8, high=1)

    def may_start(self, detections: Detections, unmatched: np.ndarray) -> np.ndarray:
        newcomers = unmatched[detections.scores[unmatched] >= self.birth_score]
        if len(newcomers) and detections.birth_boxes is not None:
            newcomers = newcomers[_claimed(detections.birth_boxes, detections.boxes[newcomers])]
        if not len(newcomers) or self.birth_iou == 1:
            return newcomers
        rows, others = touching_pairs(detections.boxes[newcomers], detections.boxes)
        own, rank = newcomers[rows], np.argsort(np.argsort(-detections.scores, kind="stable"))
        is_duplicate = (rank[others] < rank[own]) & (detections.labels[others] == detections.labels[own])
        limits = np.maximum(self.birth_iou, self.sure_birth_iou * (detections.scores[own] >= self.sure_score))
        is_duplicate &= paired_iou(detections.boxes[own], detections.boxes[others]) > limits
        return np.delete(newcomers, rows[is_duplicate])


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class ConfirmationRule(Rule):
    """A track gets its id after ``confirm_hits`` detections in a row, and at once in the first frame.

    Args:
        confirm_seconds: Fewer detections suffice if they stand for so much time, since at a low frame
            rate waiting costs more than it saves. With 0.1, one is enough at 10 frames a second.
    """

    confirm_hits: int = option(2, low=1)
    confirm_seconds: float | None = option(None, ABOVE_ZERO)

    def may_confirm(self, table: TrackTable) -> np.ndarray | bool:
        hits = self.confirm_hits
        if self.confirm_seconds is not None:
            # Rounded, since a measured frame rate is never exact.
            hits = min(hits, math.ceil(round(self.confirm_seconds * table.step.frame_rate, 3)))
        return table.step.frame == 1 or table.hits >= hits


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class EvidenceRule(Rule):
    """A track gets its id from a few good boxes or from many fair ones. Each detection adds the evidence

    score - min(birth_score + evidence_margin * min(2 (1 - birth_score), 1), fair_score)

    Args:
        birth_evidence: What a track must gather; 0 in the first frame. Raising it delays doubtful tracks.
        least_evidence: It never falls lower, so that a weak spell does not delay a track that turns strong.
        fair_score: Any better detection speaks for a track, however high ``birth_score`` is.
    """

    birth_score: float = option(high=1)
    birth_evidence: float = option(0.25, search=(0.0, 1.0))
    evidence_margin: float = option(0.09)
    least_evidence: float = option(-0.25, -math.inf, 0)
    fair_score: float = option(1.0, high=1)

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        return {"evidence": self._evidence(detections).astype(np.float32)}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        evidence = table.state["evidence"]
        evidence[rows] = np.maximum(evidence[rows] + self._evidence(detections), self.least_evidence)

    def may_confirm(self, table: TrackTable) -> np.ndarray:
        return table.state["evidence"] >= (0 if table.step.frame == 1 else self.birth_evidence)

    def _evidence(self, detections: Detections) -> np.ndarray:
        margin = self.evidence_margin * min(2 * (1 - self.birth_score), 1)
        return detections.scores - min(self.birth_score + margin, self.fair_score)


def _claimed(given: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each given box claims the nearest of ``boxes``, if their squared distance is below that one's area."""
    distances = ((box_centers(given)[:, None] - box_centers(boxes)) ** 2).sum(axis=2)
    distances[~(distances < box_areas(boxes))] = np.inf
    return np.unique(distances.argmin(axis=1)[np.isfinite(distances).any(axis=1)])
