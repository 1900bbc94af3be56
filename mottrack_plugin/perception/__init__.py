"""Detectors and encoders ready to run, from images to arrays. Each loads torch only when it is used."""

from .association import AssociationWeights
from .camera import OpticalFlowCamera
from .scorers import PairScorers

__all__ = ["AssociationWeights", "OpticalFlowCamera", "PairScorers"]
