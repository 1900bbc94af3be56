"""What a tracker reports for one frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from .interchange import to_supervision

_no_integers = partial(np.zeros, 0, dtype=np.int64)
_no_numbers = partial(np.zeros, 0)
_no_boxes = partial(np.zeros, (0, 4))


def _names(labels: np.ndarray, class_names: Mapping[int, str]) -> list[str]:
    return [class_names.get(label, str(label)) for label in labels.tolist()]


@dataclass(frozen=True)
class EndedTracks:
    """Tracks that will never be reported again: when each was first and last seen, and its last box."""

    ids: np.ndarray = field(default_factory=_no_integers)
    labels: np.ndarray = field(default_factory=_no_integers)
    boxes: np.ndarray = field(default_factory=_no_boxes)
    first_times: np.ndarray = field(default_factory=_no_numbers)
    last_times: np.ndarray = field(default_factory=_no_numbers)
    class_names: Mapping[int, str] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def names(self) -> list[str]:
        return _names(self.labels, self.class_names)

    @property
    def durations(self) -> np.ndarray:
        """Seconds from the first detection to the last."""
        return self.last_times - self.first_times

    def joined(self, other: "EndedTracks") -> "EndedTracks":
        names = ("ids", "labels", "boxes", "first_times", "last_times")
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in names
        }
        return replace(other, **columns)


NONE_ENDED = EndedTracks()


@dataclass(frozen=True)
class Tracks:
    """The N objects in one frame, ordered by id.

    Attributes:
        frame: Counts from 1.
        ids: (N,), from 1.
        boxes, scores, labels: (N, 4), (N,) and (N,). Labels count from 0.
        detection_index: (N,), each track's row in the detections as they were given, or -1 where
            its box is only predicted.
        time: The frame's, in seconds.
        ended: The tracks that ended on this frame.
        class_names: By label.
        source: The detections as they were given.
    """

    frame: int
    ids: np.ndarray = field(default_factory=_no_integers)
    boxes: np.ndarray = field(default_factory=_no_boxes)
    scores: np.ndarray = field(default_factory=_no_numbers)
    labels: np.ndarray = field(default_factory=_no_integers)
    detection_index: np.ndarray = field(default_factory=_no_integers)
    time: float = float("nan")
    ended: EndedTracks = field(default=NONE_ENDED, repr=False)
    class_names: Mapping[int, str] = field(default_factory=dict, repr=False)
    source: Any = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: np.ndarray) -> "Tracks":
        return replace(self, **{name: values[rows] for name, values in self._columns().items()})

    @property
    def names(self) -> list[str]:
        """Each track's class by name. A label without a name stands for itself, as text."""
        return _names(self.labels, self.class_names)

    def joined(self, other: "Tracks") -> "Tracks":
        """This frame with the rows of ``other`` after its own."""
        columns: dict[str, Any] = {
            name: np.concatenate([values, getattr(other, name)]) for name, values in self._columns().items()
        }
        return replace(self, **columns)

    def to_dict(self) -> dict[str, list[Any]]:
        """Columns of plain values, as ``pandas.DataFrame`` and ``json.dumps`` take them."""
        return as_columns(self, [self.frame] * len(self), [self.time] * len(self))

    def to_supervision(self) -> Any:
        """A ``supervision.Detections`` with ``tracker_id``, and with the masks and data of such an input."""
        return to_supervision(self)

    def _columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("ids", "boxes", "scores", "labels", "detection_index")}


def as_columns(tracks: Any, frames: list[int], times: list[float]) -> dict[str, list[Any]]:
    """For ``Tracks`` and ``Tracklets``."""
    return {
        "frame": frames,
        "time": times,
        "id": tracks.ids.tolist(),
        "class": _names(tracks.labels, tracks.class_names),
        "score": tracks.scores.tolist(),
        **dict(zip(("x1", "y1", "x2", "y2"), tracks.boxes.T.tolist(), strict=True)),
        "predicted": (tracks.detection_index < 0).tolist(),
    }
