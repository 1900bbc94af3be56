"""The tracks of a whole video."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from .tracks import Tracks, as_columns

_TRACK_COLUMNS = ("ids", "boxes", "scores", "labels", "detection_index")


@dataclass(frozen=True)
class FrameTable:
    """What is known of a video's T frames, with or without tracks.

    Attributes:
        numbers, times: (T,), both rising. Times are in seconds.
        shifts: (T, 2), how far the background has moved since the frame before, or NaN if that is unknown.
        is_cut: (T,), whether the frame is the first of another shot.
    """

    numbers: np.ndarray
    times: np.ndarray
    shifts: np.ndarray
    is_cut: np.ndarray
    image_size: tuple[int, int] | None = None

    @classmethod
    def of(
        cls, numbers: np.ndarray, times: np.ndarray, image_size: tuple[int, int] | None = None
    ) -> "FrameTable":
        return cls(numbers, times, np.full((len(times), 2), np.nan), np.zeros(len(times), bool), image_size)

    @cached_property
    def shots(self) -> np.ndarray:
        return self.is_cut.cumsum()

    @cached_property
    def interval(self) -> float:
        """The usual seconds from one frame to the next."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1.0

    @cached_property
    def drift(self) -> np.ndarray:
        """(T, 4), what the camera has added to a box's corners since the first frame."""
        return np.tile(np.nan_to_num(self.shifts).cumsum(axis=0), 2)


@dataclass(frozen=True)
class Tracklets:
    """N boxes, each of one track in one frame. Indexing selects among them.

    Attributes:
        frames, ids, boxes, scores, labels, detection_index: As in ``Tracks``, with a row for each box.
        former_ids: (N,), the ids before any mending, or 0 for a box that was added.
        embeddings: (N, D). D is 0 without appearance, and a row is 0 where it is unknown.
        spare: The detections that no track took, if they are known.
        class_names: By label.
    """

    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    detection_index: np.ndarray
    former_ids: np.ndarray
    embeddings: np.ndarray
    video: FrameTable
    spare: "Tracklets | None" = None
    class_names: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        frames: np.ndarray,
        ids: np.ndarray,
        boxes: np.ndarray,
        scores: np.ndarray,
        labels: np.ndarray,
        video: FrameTable,
    ) -> "Tracklets":
        """Boxes that all count as detected, without appearance."""
        count = len(frames)
        embeddings = np.zeros((count, 0), dtype=np.float32)
        return cls(frames, ids, boxes, scores, labels, np.zeros_like(ids), ids, embeddings, video)

    @classmethod
    def from_tracks(cls, frames: Iterable[Tracks], image_size: tuple[int, int] | None = None) -> "Tracklets":
        """From a tracker's frames of one video, in order. Boxes that were only predicted are left out."""
        frames = [each for each in frames if each.frame > 0]
        ids, boxes, scores, labels, index = (
            np.concatenate([getattr(each, name) for each in [Tracks(0), *frames]]) for name in _TRACK_COLUMNS
        )
        numbers, times = (
            np.array([each.frame for each in frames], int),
            np.array([each.time for each in frames]),
        )
        video, counts = FrameTable.of(numbers, times, image_size), [len(each) for each in frames]
        found = cls.of(numbers.repeat(counts), ids, boxes, scores, labels, video)
        names = frames[-1].class_names if frames else {}
        return replace(found, detection_index=index, class_names=names)[index >= 0]

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: np.ndarray | slice) -> "Tracklets":
        return replace(self, **{name: values[rows] for name, values in self._columns().items()})

    def by_frame(self) -> Iterator[Tracks]:
        """The ``Tracks`` of every frame of the video."""
        ordered, video = self.in_frame_order(), self.video
        ends = ordered.frames.searchsorted(video.numbers, side="right")
        for number, time, start, end in zip(video.numbers, video.times, [0, *ends], ends, strict=False):
            columns: dict[str, Any] = {name: getattr(ordered, name)[start:end] for name in _TRACK_COLUMNS}
            yield Tracks(int(number), **columns, time=float(time), class_names=self.class_names)

    def to_dict(self) -> dict[str, list[Any]]:
        """The columns of ``Tracks.to_dict``, for the whole video."""
        return as_columns(self, self.frames.tolist(), self.times.tolist())

    @cached_property
    def places(self) -> np.ndarray:
        """Each box's row in ``video``."""
        return self.video.numbers.searchsorted(self.frames)

    @property
    def times(self) -> np.ndarray:
        return self.video.times[self.places]

    @property
    def steady_boxes(self) -> np.ndarray:
        """The boxes as a camera that stood still would have seen them."""
        return self.boxes - self.video.drift[self.places]

    def in_video(self, video: FrameTable) -> "Tracklets":
        return replace(self, video=video, spare=None if self.spare is None else self.spare.in_video(video))

    def in_frame_order(self) -> "Tracklets":
        return self[np.lexsort((self.ids, self.frames))]

    def by_track(self) -> "Tracklets":
        """Ordered by id, and then by frame."""
        return self[np.lexsort((self.frames, self.ids))]

    def joined(self, others: Iterable["Tracklets"]) -> "Tracklets":
        parts = [self, *others]
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in parts]) for name in self._columns()
        }
        return replace(self, **columns)

    def _columns(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.type is np.ndarray}
