"""Which labelled object each detection of a clip shows."""

from typing import NamedTuple

import numpy as np

from ..datasets.simulation.clip import BoxClip, occlusions
from ..structures import Detections
from ..structures.boxes import highest, paired_iou, touching_pairs
from ..tracking.assigners.solvers import best_pairs

NOBODY = -1
# A detection can show an object from the first IoU, and would be counted as right from the second.
_SHOWING_IOU, _RIGHT_IOU = 0.3, 0.5
# Beside the IoU, these count for a detection showing an object: being right, its score, the object's
# visibility, and erring as that object's last detection did. The last two keep one box that covers two
# objects from changing sides in every frame.
_RIGHT_WEIGHT, _SCORE_WEIGHT, _VISIBILITY_WEIGHT, _STEADINESS_WEIGHT = 0.15, 0.3, 0.15, 0.6
# A detection is clearly of one object if its IoU with it is so much higher than with any other.
_CLEAR_MARGIN = 0.3


class Shown(NamedTuple):
    """For each detection of a frame: its object, whether its box is right, how clear that object is,
    and the object of which it is a second box."""

    identities: np.ndarray
    is_right: np.ndarray
    clearness: np.ndarray
    copied: np.ndarray


def identify(clip: BoxClip, frames: list[Detections]) -> list[Shown]:
    """No two detections of a frame show the same object."""
    truth, found = clip.truth, []
    ends, visibility = truth.frames.searchsorted(np.arange(len(frames) + 1)), 1 - occlusions(truth)[0]
    errors, freshness = np.zeros((truth.ids.max(initial=0) + 1, 4)), np.zeros(truth.ids.max(initial=0) + 1)
    for detections, start, end in zip(frames, ends, ends[1:], strict=False):
        columns, rows = touching_pairs(detections.boxes, truth.boxes[start:end])
        boxes, true_boxes, ids = detections.boxes[columns], truth.boxes[start + rows], truth.ids[start + rows]
        iou = paired_iou(boxes, true_boxes)
        gains = (
            iou
            + _RIGHT_WEIGHT * (iou >= _RIGHT_IOU)
            + _SCORE_WEIGHT * detections.scores[columns]
            + _VISIBILITY_WEIGHT * visibility[start + rows]
            + _STEADINESS_WEIGHT * freshness[ids] * paired_iou(boxes, true_boxes + errors[ids])
        )
        chosen = best_pairs(columns, rows, gains * (iou > _SHOWING_IOU))
        freshness /= 2
        errors[ids[chosen]], freshness[ids[chosen]] = (boxes - true_boxes)[chosen], 1

        identities, own = np.full(len(detections), NOBODY), np.zeros(len(detections))
        identities[columns[chosen]], own[columns[chosen]] = ids[chosen], iou[chosen]
        iou[chosen] = 0
        copied, is_copy = (
            np.full(len(detections), NOBODY),
            (iou >= _RIGHT_IOU) & (identities[columns] == NOBODY),
        )
        copied[columns[is_copy]] = ids[is_copy]
        margins = own - highest(columns, iou, len(detections))
        found.append(Shown(identities, own >= _RIGHT_IOU, (margins / _CLEAR_MARGIN).clip(0, 1), copied))
    return found
