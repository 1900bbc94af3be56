"""The state of all living tracks, as one table of named arrays."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ..structures import Detections
from .clock import TimeStep


@dataclass
class TrackTable:
    """One row for each track, as it stands at ``step``.

    Attributes:
        state: The columns that the parts keep, by name.
        keys: The serial number of its first detection in the video, which names it from birth.
        ids: 0 until the track is confirmed.
        boxes: (M, 4), where the motion model has it: a prediction, until a detection corrects it.
        last_boxes, scores, probabilities, detection_index: Those of its last detection.
        labels: That of its first detection, unless a part revises it.
        hits: Detections so far.
        misses: Frames since the last one. The current frame counts as a miss until the track is matched.
        age: Frames since the first one.
        first_times, last_times: Those of its first and last detection.
        is_rival: Whether other tracks are judged against it. Of a track's hypotheses, only one is.
    """

    step: TimeStep
    state: dict[str, np.ndarray]
    keys: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    last_boxes: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray
    labels: np.ndarray
    detection_index: np.ndarray
    hits: np.ndarray
    misses: np.ndarray
    age: np.ndarray
    first_times: np.ndarray
    last_times: np.ndarray
    is_rival: np.ndarray

    @classmethod
    def born_from(
        cls, step: TimeStep, state: dict[str, np.ndarray], keys: np.ndarray, detections: Detections
    ) -> "TrackTable":
        ids, misses, age = np.zeros((3, len(keys)), dtype=np.int64)
        first_times, last_times = np.full((2, len(keys)), step.time)
        return cls(
            step=step,
            state=state,
            keys=keys,
            ids=ids,
            boxes=detections.boxes.copy(),
            last_boxes=detections.boxes.copy(),
            scores=detections.scores.copy(),
            probabilities=detections.probabilities.copy(),
            labels=detections.labels.copy(),
            detection_index=detections.index.copy(),
            hits=np.ones_like(ids),
            misses=misses,
            age=age,
            first_times=first_times,
            last_times=last_times,
            is_rival=np.ones(len(keys), dtype=bool),
        )

    @classmethod
    def empty(cls) -> "TrackTable":
        nothing = Detections.empty()
        return cls.born_from(TimeStep(0, 0.0, 1.0, 1.0), {}, nothing.index, nothing)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: np.ndarray) -> "TrackTable":
        state = {name: values[rows] for name, values in self.state.items()}
        return TrackTable(self.step, state, *(getattr(self, name)[rows] for name in _COLUMNS))

    @property
    def lost_seconds(self) -> np.ndarray:
        """The time since each track's last detection."""
        return self.step.time - self.last_times

    @property
    def seen_seconds(self) -> np.ndarray:
        """For how long each track has had detections."""
        return self.hits / self.step.frame_rate

    def joined(self, other: "TrackTable") -> "TrackTable":
        # An empty table does not know the parts' columns.
        if not len(self):
            return other
        state = {name: np.concatenate([values, other.state[name]]) for name, values in self.state.items()}
        columns = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS)
        return TrackTable(self.step, state, *columns)

    def one_frame_earlier(self) -> "TrackTable":
        """A view of the unmatched table in which every track has been lost for one usual frame less."""
        step = replace(self.step, time=self.step.time - 1 / self.step.frame_rate)
        return replace(self, step=step, misses=self.misses - 1)


_COLUMNS = [each.name for each in fields(TrackTable) if each.name not in ("step", "state")]
