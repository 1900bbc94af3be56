"""Mending tracks with hindsight: ``Tracklets`` in, ``Tracklets`` out. It imports no torch."""

from .cutting import DoubtCutter
from .filling import SnappingFiller
from .linking import LearnedLinker
from .mender import Mender
from .refining import LearnedRefiner
from .step import Step

__all__ = ["DoubtCutter", "LearnedLinker", "LearnedRefiner", "Mender", "SnappingFiller", "Step"]
