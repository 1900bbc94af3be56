"""The learned tracker's association network, run by ONNX Runtime so that it needs no torch."""

import hashlib
from pathlib import Path

import numpy as np
from mmdet.registry import TASK_UTILS

from ..config_files import ASSOCIATION_WEIGHTS
from ..errors import InputError
from ..tracking.learned.interface import LAYOUT, Decisions, Inputs
from ..tracking.part import SharedWeights
from .onnx_sessions import open_session
from .weights import LazyWeights


@TASK_UTILS.register_module()
class AssociationWeights(SharedWeights):
    """The network in ``association_weights``, the ``association.onnx`` that training wrote. By default it
    is the shipped one."""

    def __init__(self, association_weights: str | Path | None = None) -> None:
        self._weights = LazyWeights(
            NetworkSession, association_weights or ASSOCIATION_WEIGHTS, "association", LAYOUT
        )
        self._weights.get()

    def decide(self, inputs: Inputs[np.ndarray]) -> Decisions[np.ndarray]:
        return Decisions(*self._weights.get().session.run(None, inputs._asdict()))


class NetworkSession:
    def __init__(self, weights: str | Path, kind: str, layout: int) -> None:
        path = Path(weights)
        # The network is so small that further threads would only wait for each other.
        self.session, facts = open_session(path, threads=1, has_fixed_shapes=False)
        if f"{kind}_layout" not in facts:
            raise InputError(f"{path}: is no {kind} network; give the {kind}.onnx of a training run")
        if facts[f"{kind}_layout"] != str(layout):
            raise InputError(f"{path}: was written by another release; train it again with this one")
        self.fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()
