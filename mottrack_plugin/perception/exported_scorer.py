"""A scorer on embeddings whose appearance half runs in ONNX Runtime. That is all that ``fusion`` needs.

It stays on the CPU beside a GPU too, since it is so small that its calls would mostly wait for copies.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..structures import Detections
from ..structures.boxes import Pairs
from ..tracking import TrackTable
from ..tracking.cues.appearance import APPEARANCE_MEMORY, require_few_responses
from .onnx_sessions import open_session
from .weights import LazyWeights

if TYPE_CHECKING:
    from .scorer_runner import ScorerRunner

OUTPUTS = ("embeddings", "new_memory", "log_odds")


class ExportedScorer:
    """A ``Scorer``. For anything but appearance on plain tracks, it loads the ``whole`` one in torch."""

    reads_crops = False

    def __init__(self, name: str, export: Path, whole: "LazyWeights[ScorerRunner]") -> None:
        self.name, self._whole = name, whole
        self._session, facts = open_session(export, threads=1, has_fixed_shapes=False)
        self.fingerprint, self.encoder_fingerprint = facts["fingerprint"], facts["encoder_fingerprint"]
        *tables, _ = self._session.get_inputs()
        self._idle = {each.name: np.zeros((1, each.shape[1]), np.float32) for each in tables}
        self._idle["pairs"] = np.zeros(1, np.int64)

    def project(self, features: np.ndarray) -> np.ndarray:
        return self._run("embeddings", features=features)

    def next_appearance(self, memory: np.ndarray | None, detections: Detections) -> np.ndarray:
        memory = self._idle["old_memory"].repeat(len(detections), axis=0) if memory is None else memory
        return self._run("new_memory", old_memory=memory, taken=detections.features[self.name])

    def log_odds(self, table: TrackTable, detections: Detections, pairs: Pairs, head: str) -> np.ndarray:
        has_branches = not table.is_rival.all() or len(np.unique(table.keys)) < len(table)
        if head != "appearance" or has_branches:
            return self._whole.get().log_odds(table, detections, pairs, head)
        if not len(pairs[0]):
            return np.zeros(0, np.float32)
        require_few_responses(table, detections)
        memory, candidates = table.state[APPEARANCE_MEMORY], detections.features[self.name]
        flat = pairs[0] * len(detections) + pairs[1]
        return self._run("log_odds", memory=memory, candidates=candidates, pairs=flat)

    def next_motion(self, memory: np.ndarray | None, rows: np.ndarray, detections: Detections) -> np.ndarray:
        return self._whole.get().next_motion(memory, rows, detections)

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return self._whole.get().embed(image, boxes)

    def corrected(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return self._whole.get().corrected(image, boxes)

    def _run(self, output: str, **inputs: np.ndarray) -> np.ndarray:
        given = {name: np.ascontiguousarray(each, self._idle[name].dtype) for name, each in inputs.items()}
        return self._session.run([output], self._idle | given)[0]
