"""Assigners: which detection continues which track."""

from .base import Assigner, GreedyAssigner, OptimalAssigner
from .cascade import CascadeAssigner
from .mht import MHTAssigner

__all__ = ["Assigner", "CascadeAssigner", "GreedyAssigner", "MHTAssigner", "OptimalAssigner"]
