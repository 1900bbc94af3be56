"""One stream from detections to tracks, built from a tracker's config."""

from .pipeline import Pipeline
from .presets import PRESETS

__all__ = ["PRESETS", "Pipeline"]
