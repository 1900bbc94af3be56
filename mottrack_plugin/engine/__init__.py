"""What mmengine's training needs beyond its own parts, registered with mmdet."""

from .identity_hook import IdentityCountHook
from .optim_wrapper import BF16OptimWrapper
from .runner import TrackingRunner

__all__ = ["BF16OptimWrapper", "IdentityCountHook", "TrackingRunner"]
