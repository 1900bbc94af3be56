"""Images with more than 8 bits, as thermal and scientific cameras save them."""

import logging
from functools import lru_cache

import cv2
import numpy as np

logger = logging.getLogger(__name__)

# Sensors give up to 14 bits, which fill no more than this much of a 16-bit file's range.
_NARROW_SPAN = 2**14


def stretch_if_narrow(image: np.ndarray, source: str) -> np.ndarray | None:
    """The image's own range as 0..255. ``None`` for an ordinary 16-bit image, whose top 8 bits will do."""
    values = np.nan_to_num(image.astype(np.float32), copy=False, posinf=0, neginf=0)
    smooth = cv2.medianBlur(values, 3)  # Dead pixels must not set the range.
    low, high = float(smooth.min()), float(smooth.max())
    # 8-bit values that were only widened are multiples of 257.
    if image.dtype == np.uint16 and (not 0 < high - low < _NARROW_SPAN or not (image % 257).any()):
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
