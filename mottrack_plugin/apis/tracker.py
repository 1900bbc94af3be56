"""``Tracker``: frames or detections in, tracks out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, require_range
from ..perception import OpticalFlowCamera
from ..structures import Detections, EndedTracks, Tracks
from ..structures.classes import ClassChoice, may_be_a_person
from ..structures.detections import EMBEDDING, IS_WANTED, MAY_BE_PERSON
from ..structures.interchange import to_detections, to_embeddings, to_table
from ..tracking.part import require_numbers
from .setup import choose_setup, encoder_weights


class Tracker:
    """Tracks one video, a frame at a time. Each instance has its own tracks and ids.

    It can be pickled in mid-video. The pickle holds the tracks and says where the weights are.
    ``copy.deepcopy`` gives a tracker of its own on the same weights.

    Args:
        model: The config, by name or path, of a RelationTrack, an mmdet detector, or a pair scorer
            (which then gets its boxes from the starter model). It may also be a name from mmdet's model zoo,
            or ``hf:OWNER/NAME`` or ``hf:FOLDER`` for one of transformers. By default, the starter model.
        checkpoint: Its weights, or its export as ``.onnx``. By default, the starter weights.
        tracker: ``fusion``, ``motion`` (no appearance), ``relationtrack`` (the model's own), ``blstm``,
            ``blstm-mht``, ``blstm-gte``, one of mmdet's such as ``ByteTracker``,
            a config file, or a config as a dict. By default ``fusion``,
            unless ``model`` is given and has a tracker of its own.
        device: Such as ``cpu`` or ``cuda:0``. By default, a GPU if there is one.
        frame_rate: Frames a second, for frames that come without a time.
        image_size: (width, height). If given, frames of another size are refused, and your
            detections that lie wholly outside are dropped even when there is no frame.
        score_range: The lowest and highest score of your detections, if they are not probabilities.
        fill_gaps: Fill gaps of up to so many frames, which delays the output by as many.
        precision: ``auto``, ``fp32``, ``bf16``, ``fp16`` or ``int8``.
        class_names: The names of your detections' labels, as a list or by label.
        classes: Track only these, by name or by label.
        encoder: A model of timm or the Hugging Face Hub, which describes the appearance of any class.
        settings: Any of the tracker's settings, such as ``birth_score=0.3``.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        checkpoint: str | Path | None = None,
        tracker: str | Path | Mapping[str, Any] | None = None,
        device: str | None = None,
        frame_rate: float = 30,
        image_size: tuple[int, int] | None = None,
        score_range: tuple[float, float] | None = None,
        fill_gaps: int | None = None,
        precision: str | None = None,
        class_names: Sequence[str] | Mapping[int, str] | None = None,
        classes: Iterable[str | int] | None = None,
        encoder: str | Path | None = None,
        **settings: Any,
    ) -> None:
        named = {"score_range": score_range, "fill_gaps": fill_gaps}
        settings |= {key: value for key, value in named.items() if value is not None}
        setup = choose_setup(model, checkpoint, tracker, settings)
        self.classes = None if classes is None else ClassChoice(classes)
        self.encoder = None if encoder is None else encoder_weights(encoder, device, precision)
        if self.encoder is not None:
            setup = setup.with_encoder()
            self.encoder.get()
        self.pipeline = setup.build_pipeline(device, precision)
        self.detector = setup.detector_weights(device, precision)
        self.frame_rate = frame_rate
        self.image_size = None if image_size is None else checked_size(image_size)
        self._given_names = {} if class_names is None else _by_label(class_names)
        self._class_names: dict[int, str] = {}
        self.reset()
        if self.pipeline.needs_embeddings or setup.detector is not None or setup.checkpoint:
            self.detector.get()  # A bad checkpoint should fail here, not at the first frame.

    @property
    def delay(self) -> int:
        """How many frames the output lags. Until then ``update`` returns no tracks and a frame below 1."""
        return self.pipeline.tracker.delay

    @property
    def needs_frames(self) -> bool:
        """Whether ``update`` needs the image even when it is given detections."""
        return self.pipeline.needs_frames

    @property
    def uses_frames(self) -> bool:
        """Whether the image improves the tracks of given detections."""
        return self.pipeline.uses_frames or self.encoder is not None

    @property
    def dropped(self) -> int:
        """How many detections were unusable since the last reset."""
        return self.pipeline.filter.dropped

    @property
    def num_classes(self) -> int:
        """How many classes the model detects."""
        return len(self.detector.get().class_names)

    def detector_classes(self) -> dict[int, str]:
        """The model's classes by label. It refuses any of ``classes`` that is not among them."""
        names = dict(enumerate(self.detector.get().class_names)) | self._given_names
        if self.classes is not None and (complaint := self.classes.complaint(names, names)):
            hint = ". For other objects, give a model such as hf:facebook/detr-resnet-50" * (len(names) == 1)
            raise InputError(f"in this model, {complaint}{hint}")
        return names

    def name_classes(self, names: Mapping[int, str]) -> None:
        """For the detections of this video. Those in ``class_names`` come first."""
        if not (dict(names) | self._given_names).items() <= self._class_names.items():
            self._class_names = self._class_names | dict(names) | self._given_names
            self._read_names()

    def update(
        self,
        frame: np.ndarray | None,
        detections: Any = None,
        births: ArrayLike | None = None,
        *,
        time: float | None = None,
        embeddings: ArrayLike | None = None,
    ) -> Tracks:
        """Track the next frame, a BGR image as OpenCV reads it.

        Args:
            detections: They replace the model's. Either (N, 5 or 6) of x1, y1, x2, y2, score and a label
                from 0, or the detections of mmdet, supervision, Ultralytics or Hugging Face.
            births: Boxes (K, 4). If given, tracks start only at those.
            time: In seconds, from any start. By default ``1 / frame_rate`` after the last frame.
            embeddings: A row for each of your detections, from any encoder. ``fusion`` then reads no crops.
        """
        return self.track(self.prepare(frame, detections, births, time, embeddings))

    def predict(self, frame: np.ndarray | None = None, time: float | None = None) -> Tracks:
        """Take a frame on which no detector ran, and return the last tracks at their predicted boxes.

        No track counts this frame as a miss. The image, if given, tells how the camera moved.
        """
        return self.track(self.prepare_undetected(frame, time), is_detected=False)

    def stream(
        self,
        source: str | Path | int,
        detections: str | Path | None = None,
        detect_every: int = 1,
        reconnect_seconds: float = 60,
    ) -> Iterator[tuple[Any, Tracks]]:
        """Track any source at its own times, and yield each image with its tracks.

        The arguments are as for ``mottrack track``. Each video starts afresh.
        """
        from .streaming import stream_images

        return stream_images(self, source, detections, detect_every, reconnect_seconds)

    def flush(self) -> list[Tracks]:
        """The frames still held back, at the end of a video."""
        return [self._named(tracks) for tracks in self.pipeline.tracker.flush()]

    def finish(self) -> EndedTracks:
        """End the tracks that are still alive at the end of a video, after ``flush``, and return them."""
        return replace(self.pipeline.tracker.finish(), class_names=self._class_names)

    def reset(self) -> None:
        """Start a new video, at the current ``frame_rate``."""
        self.pipeline.reset(self.frame_rate)
        self._class_names = self._given_names
        self._embedding_width: int | None = None
        self._knows_detector = False
        self._read_names()

    def prepare(
        self,
        frame: np.ndarray | None,
        detections: Any = None,
        births: ArrayLike | None = None,
        time: float | None = None,
        embeddings: ArrayLike | None = None,
    ) -> Detections:
        """The half of ``update`` that reads the frame. Tuning keeps its results."""
        size, given = self.check(frame, detections, time)
        birth_boxes = None if births is None else to_table(births, (4,), "births must be (K, 4) numbers")
        if embeddings is not None:
            self._attach(embeddings, given and given[0])
        embedder, embeds = None, None
        if given is None:
            assert frame is not None
            detector = self.detector.get()
            names, self._knows_detector = {} if self._knows_detector else self.detector_classes(), True
            found = detector.detect(frame)
            embedder = detector.fingerprint
        else:
            found, names = given
            embeds = self.detector.get() if self.pipeline.needs_embeddings else None
        found.time, found.image_size, found.birth_boxes = time, size, birth_boxes
        self.name_classes(names)
        self._mark_classes(found)
        found = self.pipeline.prepare(found, frame, embedder, embeds)
        if self.encoder is not None and embeddings is None and frame is not None and len(found):
            found.features[EMBEDDING] = self.encoder.get().embed(frame, found.boxes)
        return found

    def prepare_undetected(self, frame: np.ndarray | None, time: float | None) -> Detections:
        """The same for ``predict``."""
        self.pipeline.tracker.clock.check(time)
        empty = Detections.empty(time=time, image_size=self._size_of(frame))
        if frame is not None:
            # The camera is followed outside the boxes, and the last tracks are the best guess at those.
            last = self.pipeline.tracker.latest
            guess = Detections.of(last.boxes, last.scores, time=time)
            self.pipeline.follow_camera(guess, frame)
            empty.warp, empty.is_cut = guess.warp, guess.is_cut
        return empty

    def prepare_unseen(self, time: float) -> Detections:
        """The same for the few frames between two detections, whose images are not worth reading."""
        empty, camera = self.prepare_undetected(None, time), getattr(self.pipeline, "camera", None)
        if isinstance(camera, OpticalFlowCamera):
            empty.warp = camera.guess(time)
        return empty

    def track(self, prepared: Detections, is_detected: bool = True) -> Tracks:
        """The other half."""
        return self._named(self.pipeline.tracker.update(prepared, is_detected))

    def check(
        self, frame: np.ndarray | None, detections: Any, time: float | None
    ) -> tuple[tuple[int, int] | None, tuple[Detections, dict[int, str]] | None]:
        """Refuse bad input before anything changes. Returns the frame's size and the parsed detections."""
        if frame is None and (detections is None or self.needs_frames):
            raise InputError('frame is None; without frames, give detections to tracker "fusion" or "motion"')
        self.pipeline.tracker.clock.check(time)
        return self._size_of(frame), None if detections is None else to_detections(detections)

    def _read_names(self) -> None:
        names = self._class_names
        self._wanted = None if self.classes is None else self.classes.labels(names)
        self._not_people = [label for label, name in names.items() if not may_be_a_person(name)]

    def _mark_classes(self, found: Detections) -> None:
        if self.classes is not None and self._wanted is not None:
            if len(found) and not self._class_names and (complaint := self.classes.complaint({})):
                raise InputError(f"in these detections, {complaint}, or give class_names")
            found.features[IS_WANTED] = np.isin(found.labels, self._wanted)
        if self._not_people and self.pipeline.uses_frames:
            found.features[MAY_BE_PERSON] = ~np.isin(found.labels, self._not_people)

    def _attach(self, embeddings: ArrayLike, detections: Detections | None) -> None:
        if detections is None:
            raise InputError("embeddings belong to your own detections; give those too")
        if len(detections):
            rows = to_embeddings(embeddings, len(detections))
            if self._embedding_width not in (None, width := rows.shape[1]):
                raise InputError(
                    f"these embeddings have {width} numbers each; earlier ones had {self._embedding_width}"
                )
            detections.features[EMBEDDING], self._embedding_width = rows, width

    def _named(self, tracks: Tracks) -> Tracks:
        if not self._class_names:
            return tracks
        ended = replace(tracks.ended, class_names=self._class_names) if len(tracks.ended) else tracks.ended
        return replace(tracks, class_names=self._class_names, ended=ended)

    def _size_of(self, frame: np.ndarray | None) -> tuple[int, int] | None:
        if frame is None:
            return self.image_size
        is_array = isinstance(frame, np.ndarray)
        if not is_array or frame.dtype != np.uint8 or frame.shape[2:] != (3,) or not frame.size:
            got = f"{frame.dtype} of shape {frame.shape}" if is_array else type(frame).__name__
            raise InputError(f"frame must be a uint8 BGR array of shape (height, width, 3), not {got}")
        size = (frame.shape[1], frame.shape[0])
        if self.image_size is not None and size != tuple(self.image_size):
            raise InputError(f"frame is {size} (width, height), but image_size is {self.image_size}")
        return size


def checked_size(image_size: Any) -> tuple[int, int]:
    width, height = require_numbers("image_size", image_size, 2, "(width, height)")
    return require_range("image_size", width, 1), require_range("image_size", height, 1)


def _by_label(class_names: Any) -> dict[int, str]:
    if isinstance(class_names, str | set) or not isinstance(class_names, Iterable):
        raise InputError(f"class_names is {class_names!r}; it must be a list of names, or a dict by label")
    pairs = class_names.items() if isinstance(class_names, Mapping) else enumerate(class_names)
    try:
        # JSON turns the labels into text.
        return {int(label): str(name) for label, name in pairs}
    except (TypeError, ValueError) as error:
        raise InputError(f"class_names must have labels as keys and names as values ({error})") from error
