"""``Tracker``: frames or detections in, tracks out."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import MODELS
from mmengine.config import Config
from numpy.typing import ArrayLike

from ..association.life_cycle import LifeCycle
from ..association.records import Detections, Tracks, View
from ..config_files import MODELS_OWN_TRACKER, STARTER_MODEL, load_config, tracker_config, tracker_of
from ..errors import InputError
from ..models import BilinearLSTMTracker
from ..models.network import Network

_TRACKER_FOR_OTHER_DETECTORS = "blstm"


class Tracker:
    """Tracks one video, a frame at a time. Each instance has its own tracks and ids.

    Args:
        model: The config, by name or path, of a RelationTrack, an mmdet detector, or a pair scorer
            (which then gets its boxes from the starter model). By default, the starter model.
        checkpoint: Its weights. By default, the starter weights.
        tracker: ``relationtrack`` (the model's own), ``blstm``, ``blstm-mht``, ``blstm-gte``,
            ``motion`` (no appearance), or a config file.
        device: Such as ``cpu`` or ``cuda:0``. By default, a GPU if there is one.
        frame_rate: Frames a second, for settings that are given in seconds.
        image_size: (width, height). If given, frames of another size are refused, and your
            detections that lie wholly outside are dropped even when there is no frame.
        score_range: The lowest and highest score of your detections, if they are not probabilities.
        fill_gaps: Fill gaps of up to so many frames, which delays the output by as many.
        precision: ``auto``, ``fp32`` or ``bf16``.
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
        settings = _tracker_settings(tracker, cfg) | ({} if fill_gaps is None else {"fill_gaps": fill_gaps})
        scorer_options: dict[str, Any] = {"device": device, "precision": precision or "auto"}
        if "scorer" in cfg.get("model", {}):
            scorer_options |= {"scorer": cfg.filename, "checkpoint": checkpoint}
            cfg, model, checkpoint = load_config(STARTER_MODEL), None, None
        self._association = _build_association(settings, scorer_options, source=tracker or cfg.filename)
        self._load_network = partial(Network, cfg, checkpoint, device, precision)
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
    def dropped(self) -> int:
        """How many detections were unusable since the last reset."""
        return self._association.dropped

    @property
    def num_classes(self) -> int:
        """How many classes the model detects."""
        return max(getattr(each, "num_classes", 1) for each in self._network.model.modules())

    def update(self, frame: np.ndarray | None, detections: ArrayLike | None = None) -> Tracks:
        """Track the next frame, a BGR image as OpenCV reads it.

        ``detections`` replace the model's: (N, 5 or 6) of x1, y1, x2, y2, score and a label from 0.
        """
        given = None if detections is None else _parse_detections(detections)
        if frame is None:
            if given is None or self.needs_frames:
                raise InputError('frame is None; only tracker="motion" with detections works without frames')
            return self._association.update(given, View(self.image_size))
        self._check_frame(frame)
        # A tracker with a delay may look at this frame after the caller has reused its buffer.
        image = frame.copy() if self.delay else frame
        found, view = None, View(image.shape[1::-1], lambda: image)
        if given is None or self._association.needs_embeddings:
            found, view = self._network.look(image, detect=given is None)
        chosen = found if given is None else given
        assert chosen is not None
        return self._association.update(chosen, view)

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        return self._association.flush()

    def reset(self) -> None:
        """Start a new video, at the current ``frame_rate``."""
        self._association.reset(self.frame_rate, self.score_range)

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


def _tracker_settings(tracker: str | Path | None, model_cfg: Config) -> dict[str, Any]:
    if tracker is None:
        tracker = (
            MODELS_OWN_TRACKER if "tracker" in model_cfg.get("model", {}) else _TRACKER_FOR_OTHER_DETECTORS
        )
    return tracker_of(model_cfg) if tracker == MODELS_OWN_TRACKER else tracker_config(tracker)


def _build_association(settings: dict[str, Any], scorer_options: dict[str, Any], source: object) -> LifeCycle:
    kind = MODELS.get(settings.get("type", ""))
    if not (isinstance(kind, type) and issubclass(kind, LifeCycle)):
        raise InputError(
            f"tracker type {settings.get('type')!r} is not one of ours; run it with `mottrack test`"
        )
    try:
        return MODELS.build(settings | (scorer_options if issubclass(kind, BilinearLSTMTracker) else {}))
    except TypeError as error:
        raise InputError(f"{source}: bad tracker settings ({error})") from error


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
