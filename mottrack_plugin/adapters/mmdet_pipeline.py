"""One of mmdet's trackers in the place of a ``Pipeline``."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from mmdet.models.trackers import QuasiDenseTracker
from mmengine.registry import DefaultScope

from ..errors import InputError
from ..perception.detectors import Detector
from ..pipeline.building import with_changes
from ..pipeline.presets import Settings
from ..structures import Detections
from ..structures.detections import EMBEDDING
from ..tracking.filtering import DetectionFilter
from ..tracking.reporting import BoxReporter
from .mmdet_settings import checked_arguments, require_standalone, tracker_class
from .mmdet_stream import MMDetStream

# Our settings that act before or after any tracker. By default they change nothing.
_AROUND: Settings = {"min_score": 0.0, "score_range": None, "same_object_iou": 1.0, "fill_gaps": 0}


class MMDetPipeline:
    """Has the methods and attributes of ``Pipeline``.

    Args:
        config: The tracker's ``type`` in mmdet's ``MODELS``, its arguments, and any of ``min_score``,
            ``score_range``, ``same_object_iou`` and ``fill_gaps``.
        has_track_head: Whether the model has the head that embeds boxes for ``QuasiDenseTracker``.
    """

    uses_frames = keeps_image = False
    appearance_feature = EMBEDDING

    def __init__(self, config: Settings, has_track_head: bool = False) -> None:
        self.config = config
        self._has_track_head = has_track_head
        kind = tracker_class(config.get("type"))
        own = {key: value for key, value in config.items() if key not in ("type", *_AROUND)}
        arguments = checked_arguments(kind, own, _AROUND)
        require_standalone(kind, arguments)
        self.needs_frames = self.needs_embeddings = issubclass(kind, QuasiDenseTracker)
        if self.needs_embeddings and not has_track_head:
            raise InputError(f"{kind.__name__} needs a QDTrack config as the model, and its checkpoint")
        around = _AROUND | config
        self._fill_gaps = BoxReporter(fill_gaps=around["fill_gaps"]).fill_gaps
        self._fresh_filter = DetectionFilter(**{key: around[key] for key in _AROUND if key != "fill_gaps"})
        try:
            with DefaultScope.overwrite_default_scope("mmdet"):
                self._fresh_tracker = kind(**arguments)
        except (TypeError, KeyError, AssertionError) as error:
            raise InputError(f"bad settings for {kind.__name__} ({error})") from error
        self.reset()

    def reset(self, frame_rate: float = 30.0) -> None:
        self.filter = deepcopy(self._fresh_filter)
        self.tracker = MMDetStream(deepcopy(self._fresh_tracker), frame_rate, self._fill_gaps)

    def with_settings(self, changes: Mapping[str, Any]) -> "MMDetPipeline":
        return MMDetPipeline(with_changes(self.config, changes), self._has_track_head)

    def prepare(
        self,
        detections: Detections,
        image: np.ndarray | None = None,
        embedder: str | None = None,
        detector: Detector | None = None,
    ) -> Detections:
        if detections.birth_boxes is not None:
            raise InputError("mmdet's trackers cannot start tracks only at given boxes; leave out the births")
        detections = self.filter(detections)
        if detector is not None and image is not None and len(detections):
            embeddings = detector.embed(image, detections.boxes)
            assert embeddings is not None
            detections.features[EMBEDDING] = embeddings
        return detections

    def follow_camera(self, detections: Detections, image: np.ndarray | None) -> Detections:
        return detections
