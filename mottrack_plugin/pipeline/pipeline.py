"""One stream's state, from raw detections to tracks."""

import logging
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from ..errors import InputError
from ..perception import PairScorers
from ..perception.detectors import Detector
from ..structures import Detections
from ..structures.detections import EMBEDDING, HAS_APPEARANCE, MAY_BE_PERSON
from ..tracking import ModularTracker
from ..tracking.learned import LearnedCue
from .building import build_parts, with_changes
from .presets import Settings

logger = logging.getLogger(__name__)


class Pipeline:
    """``prepare`` turns a frame into arrays, and ``tracker.update`` turns those into tracks.

    Args:
        config: A tracker's ``type``, any of its settings, and any parts that replace the type's own.
        defaults: Settings for whichever parts take them, such as the device.
        scorers: Those of the config, if they are loaded already.

    Attributes:
        needs_frames: Whether it needs the image even when it is given detections.
        uses_frames: Whether the image improves the tracks of given detections.
        needs_scorer: Whether it cannot do without ``scorers``.
        needs_embeddings: Whether a detector should embed boxes that are not its own.
    """

    def __init__(
        self, config: Settings, defaults: Mapping[str, Any] | None = None, scorers: PairScorers | None = None
    ) -> None:
        self.config = config
        self._defaults = dict(defaults or {})
        self._fresh_parts = build_parts(
            config, self._defaults, {} if scorers is None else {"scorers": scorers}
        )
        self.reset()
        parts = self.tracker.parts
        is_learned = any(isinstance(each, LearnedCue) for each in parts)
        if self.tracker.assigner.delay and is_learned:
            raise InputError(
                "the learned tracker decides each frame at once, so it takes no assigner with a delay. "
                'For MHT, use motion, blstm-mht or type="FusionTracker"'
            )
        self.needs_scorer = any(each.needs_scorer for each in parts)
        self.scorers = None
        if self.needs_scorer or any(each.uses_scorer for each in parts):
            self.scorers = self._fresh_parts["scorers"]
        if self.needs_scorer and self.scorers is None:
            raise InputError('a part of this tracker needs a pair scorer; add scorers="PairScorers"')
        if self.scorers is not None:
            (self.scorers.load if self.needs_scorer else self.scorers.load_own)()
        # The shipped scorers have seen only people, and the learned tracker can do without them.
        self._spares_other_classes = is_learned and bool(self.scorers and self.scorers.knows_only_people)
        self._requires_embeddings = any(each.needs_embeddings for each in parts)
        self.needs_embeddings = self._requires_embeddings or bool(
            self.scorers and self.scorers.wants_embeddings
        )
        self.keeps_image = any(each.keeps_image for each in parts)
        self.needs_frames = self.needs_embeddings or self.keeps_image or self.needs_scorer
        self.needs_frames |= any(each.needs_image for each in parts)
        self.uses_frames = self.camera is not None or (self.scorers is not None and not self.needs_scorer)

    def reset(self, frame_rate: float = 30.0) -> None:
        """Forget everything, for a new video."""
        parts = deepcopy(self._fresh_parts)
        self.filter, camera = parts.pop("filter"), parts.pop("camera")
        self.camera = camera if camera is not None and camera.is_active else None
        del parts["scorers"], parts["network"]
        self.tracker = ModularTracker(**parts, frame_rate=frame_rate)
        self._scorer_name: str | None = None

    @property
    def appearance_feature(self) -> str:
        """The name of the best embeddings among this video's ``Detections.features``."""
        return self._scorer_name or EMBEDDING

    def with_settings(self, changes: Mapping[str, Any]) -> "Pipeline":
        """A new pipeline on the same weights. It can take what this one has prepared."""
        config = with_changes(self.config, changes)
        return Pipeline(config, self._defaults, self._fresh_parts["scorers"])

    def prepare(
        self,
        detections: Detections,
        image: np.ndarray | None = None,
        embedder: str | None = None,
        detector: Detector | None = None,
    ) -> Detections:
        """Filter the detections, and add all that the tracker reads from the image.

        Args:
            embedder: The fingerprint of the weights behind ``features["embedding"]``.
            detector: Computes those embeddings, if they are needed and the detections have none.
        """
        detections = self.filter(detections)
        if image is not None:
            if detector is not None and EMBEDDING not in detections.features:
                embedder = self._embed(detector, image, detections)
            self._describe(image, detections, embedder)
        if self._requires_embeddings and len(detections) and EMBEDDING not in detections.features:
            raise InputError(
                "this tracker needs the embeddings of a RelationTrack model; try blstm or motion"
            )
        return self.follow_camera(detections, image)

    def follow_camera(self, detections: Detections, image: np.ndarray | None) -> Detections:
        """The detections with their ``warp``. This is all that a frame without a detector's pass needs."""
        if self.camera is not None:
            detections.warp = self.camera.skip() if image is None else self.camera(image, detections)
        return detections

    def _embed(self, detector: Detector, image: np.ndarray, detections: Detections) -> str | None:
        if len(detections) and (embeddings := detector.embed(image, detections.boxes)) is not None:
            detections.features[EMBEDDING] = embeddings
        return detector.fingerprint

    def _score(
        self, scorers: PairScorers, image: np.ndarray, detections: Detections, embedder: str | None
    ) -> None:
        is_person = detections.features.get(MAY_BE_PERSON) if self._spares_other_classes else None
        if is_person is not None and not is_person.any():
            return
        # A track's memory is one scorer's, so the first frame decides for the whole video.
        if self._scorer_name is None:
            self._scorer_name = scorers.for_detector(embedder).name
            if scorers.misses_its_detector(embedder):
                logger.warning(
                    "the embedding scorer was trained on other detector weights; using crops instead"
                )
        scorer, embeddings = scorers.named(self._scorer_name), detections.features.get(EMBEDDING)
        rows = slice(None) if is_person is None else is_person
        if embeddings is not None and embedder is not None and scorer.encoder_fingerprint == embedder:
            found = scorer.project(embeddings[rows])
        else:
            found = scorer.embed(image, detections.boxes[rows])
        detections.features[scorer.name] = np.zeros((len(detections), found.shape[1]), found.dtype)
        detections.features[scorer.name][rows] = found
        if is_person is not None:
            detections.features[HAS_APPEARANCE] = is_person

    def _describe(self, image: np.ndarray, detections: Detections, embedder: str | None) -> None:
        # The caller's own embeddings take the place of a scorer that the tracker can do without.
        has_own = EMBEDDING in detections.features and embedder is None and not self.needs_scorer
        if self.scorers is not None and not has_own:
            self._score(self.scorers, image, detections, embedder)
        for part in self.tracker.parts:
            if part.needs_image:
                detections.features |= part.describe(image, detections)
        if self.keeps_image:
            # A tracker with a delay looks at it after the caller may have reused its buffer.
            detections.image = image.copy() if self.tracker.delay else image
