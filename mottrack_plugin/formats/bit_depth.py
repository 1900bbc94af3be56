"""Images with more than 8 bits, as thermal and scientific cameras save them."""

import logging
from functools import lru_cache

import cv2
import numpy as np

logger = logging.getLogger(__name__)

# Sensors give up to 14 bits, which fill no more than this much of a 16-bit file's range.
_NARROW_SPAN = 2**14
# Nearly all of an image lies between these percentiles. Over this span its top 8 bits would show 16 levels.
_BULK, _FAINT_SPAN = (2, 98), 2**12
# So many pixels apart is enough for percentiles. A prime does not fall into step with the columns.
_STEP = 13


def stretch_if_narrow(image: np.ndarray, source: str) -> np.ndarray | None:
    """The image's own range as 0..255. ``None`` for an ordinary 16-bit image, whose top 8 bits will do."""
    values = np.nan_to_num(image.astype(np.float32), copy=False, posinf=0, neginf=0)
    smooth = cv2.medianBlur(values, 3)  # Dead pixels must not set the range.
    low, high = float(smooth.min()), float(smooth.max())
    # 8-bit values that were only widened are multiples of 257.
    if image.dtype == np.uint16 and (low == high or not (image % 257).any()):
        return None
    if image.dtype == np.uint16 and high - low >= _NARROW_SPAN:
        # Nor must a flame, a caption or a blank border, if the scene itself would then hardly show.
        scene = smooth[(smooth > 0) & (smooth < np.iinfo(np.uint16).max)][::_STEP]
        low, high = np.percentile(scene, _BULK).tolist() if scene.size else (0, 0)
        if not 0 < high - low < _FAINT_SPAN:
            return None
    _give_notice(source, str(image.dtype))
    return ((values - low) * (255 / (high - low or 1))).clip(0, 255).round().astype(np.uint8)


@lru_cache
def _give_notice(source: str, kind: str) -> None:
    """Once for each source, not for each frame."""
    bits = "16-bit" if kind.endswith("int16") else kind
    logger.warning(
        "%s: each %s image is scaled from its own lowest and highest value to 0..255. "
        "For one scale throughout, convert them to 8 bits first",
        source,
        bits,
    )
