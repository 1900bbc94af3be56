"""One of mmdet's trackers in the place of a ``ModularTracker``."""

from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

from ..structures import Detections, EndedTracks, Tracks
from ..structures.boxes import is_usable
from ..structures.detections import EMBEDDING
from ..structures.tracks import NONE_ENDED
from ..tracking.clock import Clock
from ..tracking.gaps import GapFiller, require_flushed


@dataclass(frozen=True)
class _Sighting:
    """Where a track was last reported. ``velocity`` (2,) is its centre's, in pixels a second."""

    label: int
    box: np.ndarray
    velocity: np.ndarray
    first_time: float
    time: float


class MMDetStream:
    """Adds what mmdet's trackers do not tell: times, each track's detection, and the tracks that ended.

    They count the frames that had a detector's pass, and know nothing of time.
    """

    parts = ()

    def __init__(self, tracker: Any, frame_rate: float, fill_gaps: int) -> None:
        self.clock = Clock(frame_rate)
        self.delay = fill_gaps
        self.latest = Tracks(0)
        self._tracker = tracker
        self._filler = GapFiller(fill_gaps)
        self._frame_id = 0
        self._alive: dict[int, _Sighting] = {}

    def update(self, detections: Detections, is_detected: bool = True) -> Tracks:
        step = self.clock.tick(detections.time, is_detected)
        self.latest = (self._track if is_detected else self._foresee)(step.frame, step.time, detections)
        return self._filler.push(self.latest)

    def flush(self) -> list[Tracks]:
        return self._filler.flush()

    def finish(self) -> EndedTracks:
        require_flushed(len(self._filler))
        ended = self._end(list(self._alive))
        getattr(self._tracker, "tracks", {}).clear()
        return ended

    def _track(self, frame: int, time: float, detections: Detections) -> Tracks:
        given, found = self._run(detections)
        found = found[np.argsort(found.instances_id)]
        rows = _rows_of(found, given)
        is_detection = rows >= 0
        index, boxes, scores = rows.copy(), found.bboxes.astype(float), found.scores.astype(float)
        taken = detections[rows[is_detection]]
        # The tracker saw them in fp32.
        index[is_detection], boxes[is_detection], scores[is_detection] = (
            taken.index,
            taken.boxes,
            taken.scores,
        )
        # mmdet's ids count from 0.
        ids, labels = found.instances_id.astype(np.int64) + 1, found.labels.astype(np.int64)
        for track, label, box in zip(ids.tolist(), labels.tolist(), boxes.copy(), strict=True):
            self._alive[track] = _sighting(self._alive.get(track), label, box, time)
        kept = getattr(self._tracker, "tracks", None)
        gone = [] if kept is None else [track for track in self._alive if track - 1 not in kept]
        return Tracks(
            frame, ids, boxes, scores, labels, index, time, self._end(gone), source=detections.source
        )

    @torch.no_grad()
    def _run(self, detections: Detections) -> tuple[InstanceData, InstanceData]:
        """The tracker's input and its output, as arrays."""
        given = InstanceData(
            bboxes=torch.tensor(detections.boxes, dtype=torch.float32),
            scores=torch.tensor(detections.scores, dtype=torch.float32),
            labels=torch.tensor(detections.labels),
        )
        sample = DetDataSample(metainfo={"frame_id": self._frame_id}, pred_instances=given)
        self._frame_id += 1
        # QuasiDenseTracker asks its model to embed all the boxes, which the detector has done already.
        head = SimpleNamespace(predict=lambda *_: torch.tensor(detections.features[EMBEDDING]))
        found = self._tracker.track(
            data_sample=sample, model=SimpleNamespace(track_head=head), img=None, feats=None, rescale=False
        )
        return given.numpy(), found.numpy()

    def _foresee(self, frame: int, time: float, empty: Detections) -> Tracks:
        """The last tracks move on at their last velocity. The tracker itself is not asked."""
        last = self.latest[np.isin(self.latest.ids, list(self._alive))]
        seen = [self._alive[track] for track in last.ids.tolist()]
        boxes = np.reshape(
            [each.box + np.tile(each.velocity, 2) * (time - each.time) for each in seen], (-1, 4)
        )
        tracks = Tracks(frame, last.ids, boxes, last.scores, last.labels, np.full(len(last), -1), time)
        return tracks[is_usable(boxes, empty.image_size)]

    def _end(self, ids: Collection[int]) -> EndedTracks:
        if not ids:
            return NONE_ENDED
        last = {track: self._alive.pop(track) for track in sorted(ids)}
        rows = [(track, each.label, each.box, each.first_time, each.time) for track, each in last.items()]
        ids, labels, boxes, first_times, last_times = map(np.array, zip(*rows, strict=True))
        return EndedTracks(ids, labels, boxes, first_times, last_times)


def _sighting(last: _Sighting | None, label: int, box: np.ndarray, time: float) -> _Sighting:
    if last is None:
        return _Sighting(label, box, np.zeros(2), time, time)
    shift = (box - last.box).reshape(2, 2).mean(axis=0)
    return _Sighting(label, box, shift / (time - last.time), last.first_time, time)


def _rows_of(found: InstanceData, given: InstanceData) -> np.ndarray:
    """mmdet's trackers report the detections unchanged. Each is used once, and any other box gets -1."""

    def keys(instances: InstanceData) -> list[tuple[float, ...]]:
        return list(
            map(tuple, np.column_stack([instances.bboxes, instances.scores, instances.labels]).tolist())
        )

    free: dict[tuple[float, ...], deque[int]] = defaultdict(deque)
    for row, key in enumerate(keys(given)):
        free[key].append(row)
    return np.array([free[key].popleft() if free[key] else -1 for key in keys(found)], dtype=np.int64)
