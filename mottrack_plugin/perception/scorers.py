"""The trained pair scorers of a tracker, and which of them serves a stream."""

from pathlib import Path
from typing import TYPE_CHECKING

from mmdet.registry import TASK_UTILS

from ..config_files import find_checkpoint, shipped_conversion
from ..errors import InputError
from ..structures import Detections
from ..tracking.part import SharedWeights
from .exported_scorer import ExportedScorer
from .weights import LazyWeights

if TYPE_CHECKING:
    from ..models import PairScorer
    from .scorer_runner import ScorerRunner

    Runner = ScorerRunner | ExportedScorer

OWN, ON_EMBEDDINGS = "scorer", "embedding_scorer"
_STARTER_SCORER = "blstm_mtp_r18_mot17"
# One for each starter detector.
_STARTER_EMBEDDING_SCORERS = ("blstm_mtp_gte_people", "blstm_mtp_gte_mot17")


@TASK_UTILS.register_module()
class PairScorers(SharedWeights):
    """Loads its own weights, which stay out of the state dict of any model that the tracker serves.

    Args:
        scorer, checkpoint: The config that trained the scorer, by name or path, and its weights;
            by default that config's starter weights.
        embedding_scorer, embedding_checkpoint: The same for a scorer trained on RelationTrack's
            embeddings. It takes over whenever the detector has the weights that it was trained on.
            A shipped one stands for all the shipped ones, so that it serves either starter detector.
        always_embed: Run the detector for those embeddings even when the boxes come from elsewhere.
    """

    def __init__(
        self,
        scorer: "str | Path | PairScorer" = _STARTER_SCORER,
        checkpoint: str | Path | None = None,
        embedding_scorer: str | Path | None = None,
        embedding_checkpoint: str | Path | None = None,
        always_embed: bool = True,
        device: str | None = None,
        precision: str = "auto",
    ) -> None:
        sources = {OWN: (scorer, checkpoint), ON_EMBEDDINGS: (embedding_scorer, embedding_checkpoint)}
        if embedding_scorer in _STARTER_EMBEDDING_SCORERS and embedding_checkpoint is None:
            sources |= {name: (name, None) for name in _STARTER_EMBEDDING_SCORERS if name != embedding_scorer}
        starters = {OWN: (_STARTER_SCORER,), ON_EMBEDDINGS: (None, *_STARTER_EMBEDDING_SCORERS)}
        self._users_own = [
            name for name, configs in starters.items() if sources[name][0] not in configs or sources[name][1]
        ]
        self._always_embed, self._device = always_embed, device
        self._weights = {
            name: LazyWeights(_load, name, config, weights, device, precision)
            for name, (config, weights) in sources.items()
            if config is not None
        }

    def load(self) -> None:
        """Load now, so that a bad checkpoint fails before the first frame."""
        for each in self._weights.values():
            each.get()

    def load_own(self) -> None:
        """The same for the user's own weights and device. The others may never be needed, nor may torch."""
        if self._device not in (None, "cpu"):
            from ..models.precision import usable_device

            usable_device(self._device)
        for name in self._users_own:
            self._weights[name].get()

    @property
    def wants_embeddings(self) -> bool:
        """Whether a detector should embed boxes that are not its own."""
        if self._always_embed and ON_EMBEDDINGS in self._weights:
            return True
        return OWN in self._users_own and not self._weights[OWN].get().reads_crops

    def for_detector(self, fingerprint: str | None) -> "Runner":
        """The scorer for a stream whose embeddings come from these weights."""
        for name, weights in self._weights.items():
            if name != OWN and fingerprint is not None and weights.get().encoder_fingerprint == fingerprint:
                return weights.get()
        return self._weights[OWN].get()

    def misses_its_detector(self, fingerprint: str | None) -> bool:
        return self._always_embed and len(self._weights) > 1 and self.for_detector(fingerprint).name == OWN

    @property
    def knows_only_people(self) -> bool:
        return not self._users_own

    def named(self, name: str) -> "Runner":
        return self._weights[name].get()

    def can_read(self, detections: Detections) -> bool:
        return any(name in detections.features for name in self._weights)

    def reading(self, detections: Detections) -> "Runner":
        for name, weights in self._weights.items():
            if name in detections.features:
                return weights.get()
        raise InputError("these detections lack the scorer's embeddings; pass them through Pipeline.prepare")


def _load(
    name: str, config: "str | Path | PairScorer", checkpoint: str | Path | None, *place: object
) -> "Runner":
    whole = LazyWeights(_load_whole, name, config, checkpoint, *place)
    is_starter = config in _STARTER_EMBEDDING_SCORERS and checkpoint is None
    export = shipped_conversion(find_checkpoint(str(config))) if is_starter else None
    return whole.get() if export is None else ExportedScorer(name, export, whole)


def _load_whole(*arguments: object) -> "ScorerRunner":
    from .scorer_runner import load_scorer

    return load_scorer(*arguments)  # type: ignore[arg-type]
