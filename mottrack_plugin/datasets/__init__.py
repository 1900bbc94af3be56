"""Datasets, samplers and transforms, registered with mmdet."""

from .. import quiet_mmdet  # noqa: F401
from . import simulation
from .augmentation import CenteredRandomAffine, RandomSaturationValue, RandomZoomCrop
from .camera_effects import RandomCameraEffects
from .episode_dataset import EpisodeDataset
from .image_datasets import CrowdHumanIdentityDataset, IdentityConcatDataset, JDEDataset
from .loading import LoadFrame, LoadIdentityAnnotations, PackFrame, PackIdentityInputs
from .mot_dataset import MOTSequenceDataset
from .pasting import RandomPaste
from .sampler import StepSampler, WholeVideoSampler

__all__ = [
    "CenteredRandomAffine",
    "CrowdHumanIdentityDataset",
    "EpisodeDataset",
    "IdentityConcatDataset",
    "JDEDataset",
    "LoadFrame",
    "LoadIdentityAnnotations",
    "MOTSequenceDataset",
    "PackFrame",
    "PackIdentityInputs",
    "RandomCameraEffects",
    "RandomPaste",
    "RandomSaturationValue",
    "RandomZoomCrop",
    "StepSampler",
    "WholeVideoSampler",
    "simulation",
]
