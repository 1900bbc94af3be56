"""``Tracker``: frames or detections in, tracks out."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from mmdet.registry import MODELS
from mmengine.config import Config
from numpy.typing import ArrayLike

from ..association.life_cycle import LifeCycle
from ..association.records import Detections, Tracks
from ..association.scores import ScoreScaler
from ..errors import InputError
from .configs import STARTER_MODEL, load_config, tracker_config
from .network import Network


class Tracker:
    """Tracks one video, a frame at a time. Each instance has its own tracks and ids.

    Args:
        model: A config file or a shipped config's name. By default, the starter model.
        checkpoint: Its weights. By default, the starter weights.
        tracker: ``relationtrack`` (the model's own), ``motion`` (no appearance), or a config file.
        device: Such as ``cpu`` or ``cuda:0``. By default, a GPU if there is one.
        frame_rate: Frames a second, for settings that are given in seconds.
        image_size: (width, height). If given, frames of another size are refused, and your
            detections that lie wholly outside are dropped even when there is no frame.
        score_range: The lowest and highest score of your detections, if they are not probabilities.
        fill_gaps: Fill gaps of up to so many frames, which delays the output by as many.
        precision: ``auto``, ``fp32`` or ``bf16``.

    Attributes:
        dropped: How many of your detections were unusable since the last reset.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        checkpoint: str | Path | None = None,
        tracker: str | Path | None = None,
        device: str | None = None,
        frame_rate: float = 30,
        image_size: tuple[int, int] | None = None,
        score_range: tuple[float, float] | None = None,
        fill_gaps: int | None = None,
        precision: str | None = None,
    ) -> None:
        cfg = load_config(model or STARTER_MODEL)
        self._association = _build_association(tracker, cfg, fill_gaps)
        self._load_network = partial(Network, cfg, checkpoint, device, precision)
        self.frame_rate = frame_rate
        self.image_size = image_size
        self.score_range = score_range
        self.reset()
        if self.needs_frames or model or checkpoint:
            self._network  # noqa: B018 (a bad checkpoint should fail here, not at the first frame)

    @property
    def delay(self) -> int:
        """How many frames the output lags. Until then ``update`` returns no tracks and a frame below 1."""
        return self._association.delay

    @property
    def needs_frames(self) -> bool:
        """Whether ``update`` needs the image even when it is given detections."""
        return self._association.needs_embeddings

    @property
    def num_classes(self) -> int:
        """How many classes the model detects."""
        return self._network.model.detector.bbox_head.num_classes

    def update(self, frame: np.ndarray | None, detections: ArrayLike | None = None) -> Tracks:
        """Track the next frame, a BGR image as OpenCV reads it.

        ``detections`` replace the model's: (N, 5 or 6) of x1, y1, x2, y2, score and a label from 0.
        """
        if frame is None and (detections is None or self.needs_frames):
            raise InputError('frame is None; only tracker="motion" with detections works without frames')
        if frame is not None:
            self._check_frame(frame)
        if detections is not None:
            return self._association.update(self._own_detections(frame, detections))
        assert frame is not None
        return self._association.update(self._network.detect(frame))

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        return self._association.flush()

    def reset(self) -> None:
        """Start a new video, at the current ``frame_rate``."""
        self._association.reset(self.frame_rate)
        self._scale_scores = ScoreScaler(self.score_range)
        self.dropped = 0

    @cached_property
    def _network(self) -> Network:
        return self._load_network()

    def _check_frame(self, frame: np.ndarray) -> None:
        if (
            not isinstance(frame, np.ndarray)
            or frame.dtype != np.uint8
            or frame.shape[2:] != (3,)
            or not frame.size
        ):
            got = (
                f"{frame.dtype} of shape {frame.shape}"
                if isinstance(frame, np.ndarray)
                else type(frame).__name__
            )
            raise InputError(f"frame must be a uint8 BGR array of shape (height, width, 3), not {got}")
        if self.image_size is not None and frame.shape[1::-1] != tuple(self.image_size):
            raise InputError(
                f"frame is {frame.shape[1::-1]} (width, height), but image_size is {self.image_size}"
            )

    def _own_detections(self, frame: np.ndarray | None, rows: ArrayLike) -> Detections:
        given = _parse_detections(rows)
        usable = given.is_usable()
        size = self.image_size if frame is None else frame.shape[1::-1]
        if size is not None:
            usable &= (given.boxes[:, 2:] > 0).all(axis=1) & (given.boxes[:, :2] < size).all(axis=1)
        self.dropped += int((~usable).sum())
        kept = given[usable]
        kept = replace(kept, scores=self._scale_scores(kept.scores))
        if frame is not None and self.needs_frames and len(kept):
            return replace(kept, embeddings=self._network.embed(frame, kept.boxes))
        return kept


def _build_association(tracker: str | Path | None, model_cfg: Config, fill_gaps: int | None) -> LifeCycle:
    settings = dict(tracker_config(tracker, model_cfg))
    if fill_gaps is not None:
        settings["fill_gaps"] = fill_gaps
    kind = MODELS.get(settings.get("type", ""))
    if not (isinstance(kind, type) and issubclass(kind, LifeCycle)):
        raise InputError(
            f"tracker type {settings.get('type')!r} is not one of ours; run it with `mottrack test`"
        )
    try:
        return MODELS.build(settings)
    except TypeError as error:
        raise InputError(f"{tracker or model_cfg.filename}: bad tracker settings ({error})") from error


def _parse_detections(rows: ArrayLike) -> Detections:
    layout = "detections must be (N, 5 or 6) numbers: x1, y1, x2, y2, score[, label]"
    try:
        table = np.asarray(rows, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{layout} ({error})") from error
    if table.size == 0:
        table = np.zeros((0, 5))
    if table.ndim != 2 or table.shape[1] not in (5, 6):
        raise InputError(f"{layout}; got shape {table.shape}")
    labels = table[:, 5] if table.shape[1] == 6 else np.zeros(len(table))
    if not ((labels >= 0) & (labels < 2**31) & (labels == np.round(labels))).all():
        raise InputError(f"{layout}; labels must be whole numbers from 0")
    return Detections(table[:, :4], table[:, 4], labels.astype(np.int64), np.zeros((len(table), 0)))
