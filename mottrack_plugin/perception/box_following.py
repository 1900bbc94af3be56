"""Whether a result file's boxes move with what the frames show, as they do only in their own video."""

from collections import Counter

import cv2
import numpy as np

# A box's content is compared in so many pixels, once the box has moved by this share of its sides.
_PATCH, _MOVED = (8, 16), 0.25
# The votes of one track are alike, so it has only so many.
_VOTES_OF_A_TRACK = 12
# Fewer votes than the first decide nothing, and with the second the matter is settled.
_FEWEST_VOTES, _ENOUGH_VOTES = 80, 400
# Another video's boxes win about half of the votes, and a video's own eight in ten or more.
_LEAST_SHARE = 0.66


class BoxFollowing:
    """A box that has moved gets a vote. It wins if it looks more as it did than a box that went the opposite
    way would."""

    def __init__(self) -> None:
        self._anchors: dict[int, tuple[np.ndarray, np.ndarray | None]] = {}
        self._votes: Counter[int] = Counter()
        self._wins = self._total = 0

    @property
    def is_settled(self) -> bool:
        return self._total >= _ENOUGH_VOTES

    @property
    def is_foreign(self) -> bool:
        return self._total >= _FEWEST_VOTES and self._wins < _LEAST_SHARE * self._total

    def add(self, image: np.ndarray, ids: np.ndarray, boxes: np.ndarray) -> None:
        anchors = {}
        for track, box in zip(ids.tolist(), boxes, strict=True):
            if self._votes[track] == _VOTES_OF_A_TRACK:
                continue
            old_box, old = self._anchors.get(track, (box, None))
            step = (box - old_box).reshape(2, 2).mean(axis=0)
            if old is not None and (np.abs(step) < _MOVED * (box[2:] - box[:2])).all():
                anchors[track] = old_box, old
                continue
            anchors[track] = box, (new := _patch(image, box))
            opposite = _patch(image, box - 2 * np.tile(step, 2))
            if old is not None and new is not None and opposite is not None:
                own, other = (cv2.norm(old, each, cv2.NORM_L1) for each in (new, opposite))
                self._wins += own < other
                self._votes[track] += own != other
                self._total += own != other
        self._anchors = anchors


def _patch(image: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """None unless the box lies wholly in the image."""
    if not ((box >= 0) & (box <= np.tile(image.shape[1::-1], 2))).all():
        return None
    left, top, right, bottom = box.astype(int)
    crop = image[top:bottom, left:right]
    return cv2.resize(crop, _PATCH, interpolation=cv2.INTER_AREA) if crop.size else None
