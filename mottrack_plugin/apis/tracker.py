"""``Tracker``: frames or detections in, tracks out."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import MODELS
from numpy.typing import ArrayLike

from ..association.life_cycle import LifeCycle
from ..association.records import Detections, Tracks, View
from ..config_files import (
    DEFAULT_TRACKER,
    MODELS_OWN_TRACKER,
    STARTER_MODEL,
    load_config,
    tracker_config,
    tracker_of,
)
from ..errors import InputError
from ..models.network import Network
from ..models.onnx_network import OnnxNetwork, exported_from, is_onnx
from ..models.trackers.with_scorer import TrackerWithScorer


class Tracker:
    """Tracks one video, a frame at a time. Each instance has its own tracks and ids.

    Args:
        model: The config, by name or path, of a RelationTrack, an mmdet detector, or a pair scorer
            (which then gets its boxes from the starter model). By default, the starter model.
        checkpoint: Its weights, or its export as ``.onnx``. By default, the starter weights.
        tracker: ``fusion``, ``motion`` (no appearance), ``relationtrack`` (the model's own), ``blstm``,
            ``blstm-mht``, ``blstm-gte``, or a config file. By default ``fusion``, unless ``model``
            is given and has a tracker of its own.
        device: Such as ``cpu`` or ``cuda:0``. By default, a GPU if there is one.
        frame_rate: Frames a second, for settings that are given in seconds.
        image_size: (width, height). If given, frames of another size are refused, and your
            detections that lie wholly outside are dropped even when there is no frame.
        score_range: The lowest and highest score of your detections, if they are not probabilities.
        fill_gaps: Fill gaps of up to so many frames, which delays the output by as many.
        precision: ``auto``, ``fp32``, ``bf16`` or ``fp16``.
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
        cfg = load_config(model or (exported_from(checkpoint) if is_onnx(checkpoint) else STARTER_MODEL))
        has_own_tracker = model is not None and "tracker" in cfg.get("model", {})
        tracker = tracker or (MODELS_OWN_TRACKER if has_own_tracker else DEFAULT_TRACKER)
        settings = tracker_of(cfg) if tracker == MODELS_OWN_TRACKER else tracker_config(tracker)
        kind = _tracker_class(settings)
        self.settings = settings | ({} if fill_gaps is None else {"fill_gaps": fill_gaps})
        self._source = cfg.filename if tracker == MODELS_OWN_TRACKER else tracker
        self._placement = {}
        if issubclass(kind, TrackerWithScorer):
            self._placement = {
                key: value for key, value in (("device", device), ("precision", precision)) if value
            }
        if "scorer" in cfg.get("model", {}):
            if issubclass(kind, TrackerWithScorer):
                self.settings |= {"scorer": cfg.filename, "checkpoint": checkpoint and str(checkpoint)}
                self.settings.pop("embedding_scorer", None)
            cfg, model, checkpoint = load_config(STARTER_MODEL), None, None
        self._association = self.with_settings({})
        network = OnnxNetwork if is_onnx(checkpoint) else Network
        self._load_network = partial(network, cfg, checkpoint, device, precision)
        self.frame_rate = frame_rate
        self.image_size = image_size
        self.score_range = score_range
        self.reset()
        if self._association.needs_embeddings or model or checkpoint:
            self._network  # noqa: B018 (a bad checkpoint should fail here, not at the first frame)

    @property
    def delay(self) -> int:
        """How many frames the output lags. Until then ``update`` returns no tracks and a frame below 1."""
        return self._association.delay

    @property
    def needs_frames(self) -> bool:
        """Whether ``update`` needs the image even when it is given detections."""
        return self._association.needs_frames

    @property
    def uses_frames(self) -> bool:
        """Whether the image improves the tracks of given detections."""
        return self._association.uses_frames

    @property
    def dropped(self) -> int:
        """How many detections were unusable since the last reset."""
        return self._association.dropped

    @property
    def num_classes(self) -> int:
        """How many classes the model detects."""
        return self._network.num_classes

    def update(
        self, frame: np.ndarray | None, detections: ArrayLike | None = None, births: ArrayLike | None = None
    ) -> Tracks:
        """Track the next frame, a BGR image as OpenCV reads it.

        ``detections`` replace the model's: (N, 5 or 6) of x1, y1, x2, y2, score and a label from 0.
        With ``births``, boxes (K, 4), tracks start only at those.
        """
        found, view = self.prepare(frame, detections)
        if births is not None:
            view = replace(view, birth_boxes=_parse_table(births, (4,), "births must be (K, 4) numbers"))
        return self._association.update(found, view)

    def prepare(
        self, frame: np.ndarray | None, detections: ArrayLike | None = None
    ) -> tuple[Detections, View]:
        """The half of ``update`` that reads the frame. Tuning keeps its results."""
        given = None if detections is None else _parse_detections(detections)
        if frame is None:
            if given is None or self.needs_frames:
                raise InputError('frame is None; only tracker="motion" with detections works without frames')
            return self._association.prepare(given, View(self.image_size))
        self._check_frame(frame)
        # A tracker with a delay may look at this frame after the caller has reused its buffer.
        image = frame.copy() if self.delay else frame
        found, view = None, View(image.shape[1::-1], lambda: image)
        if given is None or self._association.needs_embeddings:
            found, view = self._network.look(image, detect=given is None)
        chosen = found if given is None else given
        assert chosen is not None
        return self._association.prepare(chosen, view)

    def with_settings(self, changes: dict[str, Any]) -> LifeCycle:
        """A new association, from ``settings`` with these changes."""
        try:
            return MODELS.build(self.settings | self._placement | changes)
        except TypeError as error:
            raise InputError(f"{self._source}: bad tracker settings ({error})") from error

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        return self._association.flush()

    def reset(self) -> None:
        """Start a new video, at the current ``frame_rate``."""
        self._association.reset(self.frame_rate, self.score_range)

    @cached_property
    def _network(self) -> Network | OnnxNetwork:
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


def _tracker_class(settings: dict[str, Any]) -> type[LifeCycle]:
    kind = MODELS.get(settings.get("type", ""))
    if not (isinstance(kind, type) and issubclass(kind, LifeCycle)):
        raise InputError(
            f"tracker type {settings.get('type')!r} is not one of ours; run it with `mottrack test`"
        )
    return kind


def _parse_table(rows: ArrayLike, widths: tuple[int, ...], layout: str) -> np.ndarray:
    try:
        table = np.asarray(rows, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{layout} ({error})") from error
    if table.size == 0:
        return np.zeros((0, widths[0]))
    if table.ndim != 2 or table.shape[1] not in widths:
        raise InputError(f"{layout}; got shape {table.shape}")
    return table


def _parse_detections(rows: ArrayLike) -> Detections:
    layout = "detections must be (N, 5 or 6) numbers: x1, y1, x2, y2, score[, label]"
    table = _parse_table(rows, (5, 6), layout)
    labels = table[:, 5] if table.shape[1] == 6 else np.zeros(len(table))
    if not ((labels >= 0) & (labels < 2**31) & (labels == np.round(labels))).all():
        raise InputError(f"{layout}; labels must be whole numbers from 0")
    return Detections(table[:, :4], table[:, 4], labels.astype(np.int64), np.zeros((len(table), 0)))
