"""Labelled boxes without frames, varied as users' footage and detectors vary."""

from .appearance import SimulateAppearance
from .dataset import BoxClipDataset
from .detector import DegradeDetections, SimulateDetector
from .filming import MoveCamera, PickFrames
from .phantoms import AddPhantoms
from .scenery import HideBehindScenery
from .scenes import SimulatedScenes
from .streets import SimulatedStreets

__all__ = [
    "AddPhantoms",
    "BoxClipDataset",
    "DegradeDetections",
    "HideBehindScenery",
    "MoveCamera",
    "PickFrames",
    "SimulateAppearance",
    "SimulateDetector",
    "SimulatedScenes",
    "SimulatedStreets",
]
