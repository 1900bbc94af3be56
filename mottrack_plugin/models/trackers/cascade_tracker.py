"""RelationTrack's tracker as an mmdet module."""

from mmdet.registry import MODELS

from ...association.cascade import Cascade
from .samples import SampleTracker


@MODELS.register_module()
class CascadeTracker(Cascade, SampleTracker):
    """Takes the options of ``Cascade`` and ``LifeCycle``."""
