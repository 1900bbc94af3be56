"""Reading labelled sequences as clips."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...formats.finding import select_sequences
from ...formats.mot_text import Rows
from ...formats.sequence import DISTRACTORS, PEDESTRIAN, Sequence, split_frames
from ...formats.sources import PUBLIC, find_detections
from ...structures.boxes import is_usable
from ...tracking.filtering import DetectionFilter
from ...tracking.score_scale import ScoreScale
from .clip import BoxClip


@dataclass(frozen=True)
class LabelledBoxes:
    """These ``frames`` of a sequence, with their true boxes and their detections, if there are any."""

    sequence: Sequence
    frames: range
    truth: Rows
    detections: Rows | None

    def clip(self) -> BoxClip:
        first, last = self.frames[0], self.frames[-1]

        def from_zero(rows: Rows) -> Rows:
            rows = rows.between(first, last)
            return replace(rows, frames=rows.frames - first, ids=np.unique(rows.ids, return_inverse=True)[1])

        width, height = self.sequence.frame_size or np.ceil(self.truth.boxes[:, 2:].max(axis=0))
        return BoxClip(
            np.arange(len(self.frames)) / self.sequence.frame_rate,
            (int(width), int(height)),
            from_zero(self.truth),
            None if self.detections is None else from_zero(self.detections),
            tells_size=self.sequence.frame_size is not None,
        )


def read_footage(
    data_root: Path,
    folder: str = ".",
    videos: Collection[str] | None = None,
    split: str = "all",
    detections: str | None = None,
) -> list[LabelledBoxes]:
    """The sequences in MOT layout that ``folder`` holds. They need no images.

    Args:
        folder: It lies under ``data_root``.
        videos: Only these of them.
        detections: A folder of files under ``data_root``, or ``public`` for the det/det.txt of each sequence
            that has one.
    """
    sequences = select_sequences(data_root / folder, videos, all_copies=detections == PUBLIC)
    return [_read(each, split, _detections(each, data_root, detections)) for each in sequences]


def _detections(sequence: Sequence, data_root: Path, detections: str | None) -> Rows | None:
    if detections is None or (detections == PUBLIC and not sequence.public_detections_path.exists()):
        return None
    where = PUBLIC if detections == PUBLIC else data_root / detections
    found = sequence.read_detections(find_detections(sequence.name, sequence, where))
    found = found[np.isfinite(found.scores) & is_usable(found.boxes, sequence.frame_size)]
    return replace(found, scores=ScoreScale(1, DetectionFilter.lowest_rank).to_probabilities(found.scores))


def _read(sequence: Sequence, split: str, detections: Rows | None) -> LabelledBoxes:
    truth = sequence.read_training_labels()
    if sequence.class_names is None:
        # A distractor is tracked like any object, but no box of it is right or wrong.
        truth = truth[np.isin(truth.classes, (PEDESTRIAN, *DISTRACTORS))]
        is_scored = truth.scores * (truth.classes == PEDESTRIAN)
        truth = replace(truth, scores=is_scored, classes=np.full(len(truth), PEDESTRIAN))
    truth = truth[(truth.ids >= 0) & is_usable(truth.boxes, None)]
    frames = split_frames(split, sequence.length or int(truth.frames.max(initial=0)))
    if len(frames) < 2 or not len(truth.between(frames[0], frames[-1])):
        raise InputError(f"{sequence.ground_truth_path}: has no tracks to learn from in split {split!r}")
    return LabelledBoxes(sequence, frames, truth, detections)
