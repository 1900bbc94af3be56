"""What mmengine's training needs beyond its own parts, registered with mmdet."""

from .checkpoint_hook import SafeCheckpointHook
from .identity_hook import IdentityCountHook
from .optim_wrapper import BF16OptimWrapper
from .runner import TrackingRunner
from .staged_loop import StagedTrainLoop

__all__ = ["BF16OptimWrapper", "IdentityCountHook", "SafeCheckpointHook", "StagedTrainLoop", "TrackingRunner"]
