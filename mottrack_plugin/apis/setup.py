"""Which detector and which tracker a user's ``model``, ``checkpoint`` and ``tracker`` stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from mmengine.config import Config

from ..config_files import (
    DEFAULT_TRACKER,
    MMDET_RECIPES,
    MODELS_OWN_TRACKER,
    load_config,
    tracker_config,
    tracker_of,
    without_scope,
)
from ..errors import InputError
from ..perception.detectors import Detector, implied_config, is_onnx, load_detector
from ..perception.hub import HUB_PREFIX, hub_name
from ..perception.weights import LazyWeights
from ..pipeline import PRESETS, Pipeline
from ..pipeline.building import with_changes

if TYPE_CHECKING:
    from ..perception.general_encoder import GeneralEncoder

_SCORER_SETTINGS = ("scorer", "checkpoint", "embedding_scorer", "embedding_checkpoint", "always_embed")


@dataclass(frozen=True)
class Setup:
    """``detector`` is a config, or a name for the Hugging Face Hub. Without one, ``load_detector`` chooses.
    ``origin`` is the tracker's file."""

    detector: Config | str | None
    checkpoint: str | Path | None
    tracker: dict[str, Any]
    origin: str | None

    def build_pipeline(self, device: str | None, precision: str | None) -> Pipeline:
        placement = {key: value for key, value in (("device", device), ("precision", precision)) if value}
        try:
            if self.tracker.get("type") in PRESETS:
                return Pipeline(self.tracker, placement)
            from ..adapters.mmdet_pipeline import MMDetPipeline

            has_track_head = isinstance(self.detector, Config) and "track_head" in self.detector.get(
                "model", {}
            )
            return cast(Pipeline, MMDetPipeline(self.tracker, has_track_head))
        except InputError as error:
            if self.origin is None:
                raise
            raise InputError(f"{self.origin}: {error}") from error

    def detector_weights(self, device: str | None, precision: str | None) -> LazyWeights[Detector]:
        arguments = (self.detector, self.checkpoint, device, precision)
        return LazyWeights(_load_detector, *arguments, self.tracker.get("type"))

    def with_encoder(self) -> "Setup":
        """The encoder's embeddings take the place of the scorer."""
        if self.tracker.get("type") != "LearnedTracker":
            raise InputError("only the default tracker, fusion, reads an encoder's embeddings")
        kept = {key: value for key, value in self.tracker.items() if key not in _SCORER_SETTINGS}
        return replace(self, tracker=kept | {"scorers": None})


def encoder_weights(
    name: str | Path, device: str | None, precision: str | None
) -> "LazyWeights[GeneralEncoder]":
    return LazyWeights(_load_encoder, hub_name(name) or hub_name(f"{HUB_PREFIX}{name}"), device, precision)


def _load_encoder(name: str, device: str | None, precision: str | None) -> "GeneralEncoder":
    from ..perception.general_encoder import GeneralEncoder

    return GeneralEncoder(name, device, precision)


def choose_setup(
    model: str | Path | None,
    checkpoint: str | Path | None,
    tracker: str | Path | Mapping[str, Any] | None,
    settings: Mapping[str, Any],
) -> Setup:
    on_hub = hub_name(model)
    if on_hub is not None and (checkpoint or tracker == MODELS_OWN_TRACKER):
        raise InputError(
            f"{model} brings its own weights and no tracker, so it takes no checkpoint, and not that tracker"
        )
    cfg = None if model is None or on_hub is not None else load_config(model)
    parts = {} if cfg is None else cfg.get("model", {})
    tracker = tracker or (MODELS_OWN_TRACKER if "tracker" in parts else DEFAULT_TRACKER)
    if isinstance(tracker, Mapping):
        config, origin = without_scope(tracker), None
    elif tracker == MODELS_OWN_TRACKER:
        owner = cfg or implied_config(checkpoint)
        config, origin = tracker_of(owner), None if model is None else owner.filename
    else:
        config, origin = tracker_config(tracker), str(tracker) if Path(tracker).is_file() else None
    if config.get("type") in MMDET_RECIPES and "motion" not in config:
        # mmdet's classes do not run without a motion model, so this is a list of changes to the recipe.
        config = tracker_config(config["type"]) | config
    if cfg is not None and "scorer" in parts:
        if (PRESETS.get(config.get("type", ""), {}) | config).get("scorers") is not None:
            config |= {"scorer": cfg.filename, "checkpoint": checkpoint and str(checkpoint)}
            config.pop("embedding_scorer", None)
        cfg, checkpoint = _detector_behind(parts["scorer"].get("encoder", {}))
    return Setup(cfg if on_hub is None else on_hub, checkpoint, with_changes(config, settings), origin)


def _detector_behind(encoder: Mapping[str, Any]) -> tuple[Config | None, str | None]:
    """A scorer that reads a detector's embeddings gets its boxes from the same pass."""
    if "config" not in encoder:
        return None, None
    return load_config(encoder["config"]), encoder.get("checkpoint")


def _load_detector(
    cfg: Config | str | None,
    checkpoint: str | Path | None,
    device: str | None,
    precision: str | None,
    tracker_type: Any,
) -> Detector:
    if isinstance(cfg, str):
        from ..perception.hub_detector import HubDetector

        return HubDetector(cfg, device, precision)
    if cfg is not None and "detector" in cfg.get("model", {}) and not is_onnx(checkpoint):
        from ..adapters.mmdet_detector import TrackingModelDetector, is_mmdet_tracking_model

        if is_mmdet_tracking_model(cfg):
            return TrackingModelDetector(cfg, checkpoint, device, tracker_type)
    return load_detector(cfg, checkpoint, device, precision)
