"""Telling a cut from a quick pan, a flash or a blank frame."""

import cv2
import numpy as np

_THUMBNAIL = (64, 36)
# The middle of one thumbnail is sought in the other, up to this share of each side away.
_MAX_SHIFT = 0.2
# In grey levels. A frame that varies less is blank, and shows no scene.
_MIN_CONTRAST = 2.0


def scene_similarity(before: np.ndarray, after: np.ndarray, boxes: np.ndarray) -> float:
    """The best correlation of two grey frames' backgrounds over all shifts; 1 if either is blank.

    The ``boxes`` are left out, since after a cut someone else may stand in the same place.
    """
    is_background = np.ones(before.shape, dtype=bool)
    for x1, y1, x2, y2 in boxes.round().clip(0, max(before.shape)).astype(int):
        is_background[y1:y2, x1:x2] = False
    backgrounds = [each[is_background] for each in (before, after)]
    if not is_background.any() or min(each.std() for each in backgrounds) < _MIN_CONTRAST:
        return 1.0
    first, second = (
        cv2.resize(
            np.where(is_background, frame, np.float32(pixels.mean())), _THUMBNAIL, None, 0, 0, cv2.INTER_AREA
        )
        for frame, pixels in zip((before, after), backgrounds, strict=True)
    )
    x, y = (round(_MAX_SHIFT * side) for side in _THUMBNAIL)
    return float(cv2.matchTemplate(second, first[y:-y, x:-x], cv2.TM_CCOEFF_NORMED).max())
