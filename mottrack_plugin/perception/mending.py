"""The mending network, run by ONNX Runtime so that it needs no torch."""

from pathlib import Path

import numpy as np

from ..config_files import MENDING_WEIGHTS
from ..offline.interface import LAYOUT, Decisions, Inputs
from .association import NetworkSession


class MendingWeights:
    """The ``mending.onnx`` that training wrote, or by default the shipped one."""

    def __init__(self, weights: str | Path | None = None) -> None:
        self._session = NetworkSession(str(weights or MENDING_WEIGHTS), "mending", LAYOUT).session

    def decide(self, inputs: Inputs[np.ndarray]) -> Decisions[np.ndarray]:
        return Decisions(*self._session.run(None, inputs._asdict()))
