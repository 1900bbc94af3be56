"""Linking detections into tracks, without torch.

Shapes: M tracks, N detections, P pairs of a track and a detection, D embedding channels.
Importing this package registers the parts in mmdet's ``TASK_UTILS``.
"""

from . import filtering, gates, learned, reporting
from .assigners import Assigner
from .cues import Cue
from .gates import Gate
from .motion import MotionModel
from .part import Part, SharedWeights, option
from .rules import Rule
from .table import TrackTable
from .tracker import ModularTracker

__all__ = [
    "Assigner",
    "Cue",
    "Gate",
    "ModularTracker",
    "MotionModel",
    "Part",
    "Rule",
    "SharedWeights",
    "TrackTable",
    "filtering",
    "gates",
    "learned",
    "option",
    "reporting",
]
