"""Cues: evidence that a track and a detection are one object."""

from .appearance import AppearanceCue, ScorerCue
from .base import Cue
from .cascade import CascadeCostCue
from .classes import ClassCue
from .geometry import MotionCue, OverlapCue
from .priors import PrecedenceCue, PriorCue

__all__ = [
    "AppearanceCue",
    "CascadeCostCue",
    "ClassCue",
    "Cue",
    "MotionCue",
    "OverlapCue",
    "PrecedenceCue",
    "PriorCue",
    "ScorerCue",
]
