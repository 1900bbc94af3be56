"""What passes between the stages: detections, tracks and boxes, as plain NumPy arrays.

A box is x1, y1, x2, y2 in the source's pixels.
"""

from .detections import Detections
from .tracks import EndedTracks, Tracks

__all__ = ["Detections", "EndedTracks", "Tracks"]
