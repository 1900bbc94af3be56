"""Between our trackers and mmdet's tracking models, in both directions."""

from .. import models  # noqa: F401
from .detector_encoder import DetectorEncoder
from .sample_tracker import SampleTracker

__all__ = ["DetectorEncoder", "SampleTracker"]
