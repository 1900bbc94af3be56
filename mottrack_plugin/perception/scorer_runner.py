"""A trained ``PairScorer`` that takes and gives arrays."""

from collections.abc import Callable
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import torch
from mmdet.registry import MODELS
from mmengine.registry import DefaultScope

from ..config_files import load_config, weights_file
from ..errors import InputError
from ..models.checkpoints import fingerprint, load_weights, read_checkpoint
from ..models.folding import fold_norms
from ..models.precision import computing_in, usable_device
from ..models.scorers.pair_scorer import Candidates, PairScorer
from ..structures import Detections
from ..structures.boxes import Pairs
from ..tracking import TrackTable
from ..tracking.cues.appearance import APPEARANCE_MEMORY, MOTION_MEMORY, require_few_responses

Method = TypeVar("Method", bound=Callable[..., np.ndarray])


def _in_fp32(method: Method) -> Method:
    """Without gradients, and whatever autocast the caller has on. Only the encoder gains from that."""

    @wraps(method)
    def run(self: "ScorerRunner", *arguments: Any) -> np.ndarray:
        with torch.no_grad(), computing_in("fp32", self.model.embedding.weight.device):
            return method(self, *arguments)

    return cast(Method, run)


class ScorerRunner:
    """The ``Scorer`` of the appearance cues. Its embeddings stand in ``Detections.features[name]``."""

    def __init__(self, name: str, model: PairScorer, weights_fingerprint: str = "") -> None:
        self.name = name
        self.model = model
        self.fingerprint = weights_fingerprint
        self.reads_crops = model.encoder.crop_size is not None

    @cached_property
    def encoder_fingerprint(self) -> str | None:
        """Of the detector whose embeddings it reads."""
        return None if self.reads_crops else self.model.encoder.fingerprint()

    @_in_fp32
    def project(self, features: np.ndarray) -> np.ndarray:
        """From the encoder's features to the scorer's embeddings."""
        return self.model.embed(self.model.tensor(features)).cpu().numpy()

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        if not len(boxes):
            return np.zeros((0, self.model.appearance.feature_channels), dtype=np.float32)
        return self.project(self.model.encoder.encode(image, boxes))

    @_in_fp32
    def corrected(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        if self.model.corrector is None:
            return boxes
        features = self.model.tensor(self.model.encoder.encode(image, boxes))
        return self.model.corrector(features, self.model.tensor(boxes)).cpu().numpy().astype(float)

    @_in_fp32
    def log_odds(self, table: TrackTable, detections: Detections, pairs: Pairs, head: str) -> np.ndarray:
        require_few_responses(table, detections)
        names = (APPEARANCE_MEMORY, MOTION_MEMORY)
        memory = np.hstack([table.state[name] for name in names if name in table.state])
        rivals = None if table.is_rival.all() else table.is_rival[:, None]
        odds = self.model(self.model.tensor(memory), table, self._candidates(detections), pairs, head, rivals)
        return odds.cpu().numpy()

    @_in_fp32
    def next_appearance(self, memory: np.ndarray | None, detections: Detections) -> np.ndarray:
        lstm, tensor = self.model.appearance, self.model.tensor
        memory = np.zeros((len(detections), lstm.state_size)) if memory is None else memory
        return lstm.step(tensor(memory), tensor(detections.features[self.name])).cpu().numpy()

    @_in_fp32
    def next_motion(self, memory: np.ndarray | None, rows: np.ndarray, detections: Detections) -> np.ndarray:
        lstm, tensor = self.model.motion, self.model.tensor
        memory = np.zeros((len(detections), lstm.state_size)) if memory is None else memory
        inputs = lstm.embed(tensor(detections.boxes), detections.image_size)
        return lstm.step(tensor(memory), tensor(rows), inputs).cpu().numpy()

    def _candidates(self, detections: Detections) -> Candidates:
        assert detections.image_size is not None
        return Candidates(
            self.model.tensor(detections.features[self.name]), detections.boxes, detections.image_size
        )


def load_scorer(
    name: str,
    config: str | Path | PairScorer,
    checkpoint: str | Path | None,
    device: str | None,
    precision: str,
) -> ScorerRunner:
    if isinstance(config, PairScorer):
        return ScorerRunner(name, config)
    cfg = load_config(config)
    if "scorer" not in cfg.get("model", {}):
        raise InputError(f"{cfg.filename}: has no `model.scorer`")
    where, path = usable_device(device), weights_file(cfg, checkpoint)
    with DefaultScope.overwrite_default_scope("mmdet"):
        model = MODELS.build(cfg.model.scorer)
    stored = read_checkpoint(path)["state_dict"]
    load_weights(model, {key.removeprefix("scorer."): value for key, value in stored.items()}, path, False)
    model.encoder.precision = "auto" if precision == "int8" else precision
    weights_fingerprint = fingerprint(model)
    return ScorerRunner(name, fold_norms(model.to(where).eval()), weights_fingerprint)
