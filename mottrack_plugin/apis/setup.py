"""Which detector and which tracker a user's ``model``, ``checkpoint`` and ``tracker`` stand for."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine.config import Config

from ..config_files import (
    DEFAULT_TRACKER,
    MODELS_OWN_TRACKER,
    STARTER_MODEL,
    load_config,
    tracker_config,
    tracker_of,
)
from ..errors import InputError
from ..perception.detectors import is_onnx
from ..pipeline import PRESETS, Pipeline
from ..pipeline.building import with_changes


@dataclass(frozen=True)
class Setup:
    """Without a ``detector`` config, ``load_detector`` chooses one. ``origin`` is the tracker's file."""

    detector: Config | None
    checkpoint: str | Path | None
    tracker: dict[str, Any]
    origin: str | None

    def build_pipeline(self, device: str | None, precision: str | None) -> Pipeline:
        placement = {key: value for key, value in (("device", device), ("precision", precision)) if value}
        try:
            return Pipeline(self.tracker, placement)
        except InputError as error:
            if self.origin is None:
                raise
            raise InputError(f"{self.origin}: {error}") from error


def choose_setup(
    model: str | Path | None,
    checkpoint: str | Path | None,
    tracker: str | Path | Mapping[str, Any] | None,
    settings: Mapping[str, Any],
) -> Setup:
    cfg = None if model is None else load_config(model)
    parts = {} if cfg is None else cfg.get("model", {})
    tracker = tracker or (MODELS_OWN_TRACKER if "tracker" in parts else DEFAULT_TRACKER)
    if isinstance(tracker, Mapping):
        config, origin = dict(tracker), None
    elif tracker == MODELS_OWN_TRACKER:
        owner = cfg or _implied_config(checkpoint)
        config, origin = tracker_of(owner), None if model is None else owner.filename
    else:
        config, origin = tracker_config(tracker), str(tracker) if Path(tracker).is_file() else None
    if cfg is not None and "scorer" in parts:
        if (PRESETS.get(config.get("type", ""), {}) | config).get("scorers") is not None:
            config |= {"scorer": cfg.filename, "checkpoint": checkpoint and str(checkpoint)}
            config.pop("embedding_scorer", None)
        cfg, checkpoint = None, None
    return Setup(cfg, checkpoint, with_changes(config, settings), origin)


def _implied_config(checkpoint: str | Path | None) -> Config:
    if checkpoint is None or not is_onnx(checkpoint):
        return load_config(STARTER_MODEL)
    from ..perception.onnx_detector import exported_config

    return exported_config(Path(checkpoint))
