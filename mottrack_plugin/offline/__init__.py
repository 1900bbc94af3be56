"""Mending tracks with hindsight: ``Tracklets`` in, ``Tracklets`` out. It imports no torch."""

from .cutting import AmbiguityCutter
from .filling import SnappingFiller
from .linking import LearnedLinker
from .mender import Mender
from .refining import LearnedRefiner
from .step import Step

__all__ = ["AmbiguityCutter", "LearnedLinker", "LearnedRefiner", "Mender", "SnappingFiller", "Step"]
