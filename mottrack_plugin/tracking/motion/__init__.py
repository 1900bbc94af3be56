"""Motion models: where each track will be."""

from .adaptive import AdaptiveMotion
from .base import MotionModel
from .kalman import ConstantVelocityMotion, KalmanMotion
from .trail import TrailMotion

__all__ = ["AdaptiveMotion", "ConstantVelocityMotion", "KalmanMotion", "MotionModel", "TrailMotion"]
