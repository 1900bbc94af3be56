"""Datasets, samplers and transforms, registered with mmdet."""

from .augmentation import CenteredRandomAffine, RandomSaturationValue, RandomZoomCrop
from .loading import LoadFrame, LoadIdentityAnnotations, PackFrame, PackIdentityInputs
from .mot_dataset import MOTSequenceDataset
from .sampler import WholeVideoSampler

__all__ = [
    "CenteredRandomAffine",
    "LoadFrame",
    "LoadIdentityAnnotations",
    "MOTSequenceDataset",
    "PackFrame",
    "PackIdentityInputs",
    "RandomSaturationValue",
    "RandomZoomCrop",
    "WholeVideoSampler",
]
