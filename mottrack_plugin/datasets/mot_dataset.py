"""Sequence folders or a COCO-video file, as they are, as a dataset of frames."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from mmcv.transforms import TransformBroadcaster
from mmdet.registry import DATASETS
from mmengine.dataset import BaseDataset

from ..errors import InputError
from ..formats.finding import select_sequences, shared_class_names
from ..formats.mot_text import Rows
from ..formats.sequence import DISTRACTORS, PEDESTRIAN, Sequence
from ..formats.sources import PUBLIC, find_detections
from .loading import as_clip, to_instances

_GROUND_TRUTH = "ground-truth"


@DATASETS.register_module()
class MOTSequenceDataset(BaseDataset):
    """One item for each frame, in order, and each video once.

    For training, identities are numbered from 0 across all sequences, and their count is
    ``metainfo["num_identities"]``. Distractors, regions and rows with flag 0 become ignored boxes.
    ``metainfo["classes"]`` are the data's own, if it has any.

    Args:
        data_root: The dataset as downloaded, such as ``data/MOT17``.
        subset: The folder inside it that holds the sequences, or a COCO-video JSON file.
        split: ``all``, ``train-half`` or ``val-half``.
        videos: Use only these, such as ``["MOT17-09"]``.
        max_frames: Use only so many frames from the start of each sequence's split.
        min_visibility: Less visible people are ignored boxes.
        min_identity_visibility: Less visible people train the detector but not the embedding.
        detections: Boxes to track in place of a detector's: ``public`` (each of MOT17's copies is
            then a video of its own), a folder of files, or ``ground-truth`` for the targets' own.
        births: ``public`` or a folder of files: tracks may start only at these boxes.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"classes": ("pedestrian",)}

    def __init__(
        self,
        data_root: str,
        subset: str = "train",
        split: str = "all",
        videos: Collection[str] | None = None,
        max_frames: int | None = None,
        min_visibility: float = 0.0,
        min_identity_visibility: float = 0.0,
        detections: str | None = None,
        births: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.folder = Path(data_root) / subset
        self.split = split
        self.detections = detections
        self.births = births
        self.videos = videos
        self.max_frames = max_frames
        self.min_visibility = min_visibility
        self.min_identity_visibility = min_identity_visibility
        super().__init__(data_root=str(data_root), **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        items: list[dict[str, Any]] = []
        identity_count = 0
        sequences = select_sequences(self.folder, self.videos, PUBLIC in (self.detections, self.births))
        self.own_classes = shared_class_names(
            [each for each in sequences if each.has_ground_truth()] or sequences
        )
        self._metainfo["classes"] = self.own_classes or self._metainfo["classes"]
        for video_id, sequence in enumerate(sequences):
            images = list(sequence.images_in(self.split).items())[: self.max_frames]
            frames: list[dict[str, Any]] = [
                {
                    "img_path": str(path),
                    "img_id": len(items) + index,
                    "video_id": video_id,
                    "video_length": len(images),
                    "frame_id": index,
                    "frame_number": number,
                    "frame_rate": sequence.frame_rate,
                    "sequence_root": str(sequence.root),
                    "sequence_name": sequence.name,
                }
                for index, (number, path) in enumerate(images)
            ]
            if frames and not self.test_mode:
                identity_count += self._annotate(frames, sequence.read_training_labels(), identity_count)
            elif frames and sequence.has_ground_truth():
                # These are only for drawing. The metric is the one to complain of bad labels.
                with suppress(InputError):
                    truth = self._read_boxes(sequence, _GROUND_TRUTH)
                    frames = [frame | {"truth": truth.at(frame["frame_number"])} for frame in frames]
            for key, source in (("detections", self.detections), ("births", self.births)):
                if source is not None:
                    rows = self._read_boxes(sequence, source)
                    frames = [frame | {key: rows.at(frame["frame_number"])} for frame in frames]
            items += frames
        if not items:
            raise InputError(f"{self.folder}: no frames in split {self.split!r}")
        self._metainfo["num_identities"] = identity_count
        return items

    def prepare_data(self, idx: int) -> Any:
        frame, steps = self.get_data_info(idx), self.pipeline.transforms
        return self.pipeline(
            as_clip(frame) if steps and isinstance(steps[0], TransformBroadcaster) else frame
        )

    def _read_boxes(self, sequence: Sequence, source: str) -> Rows:
        if source == _GROUND_TRUTH:
            rows = sequence.read_training_labels()
            return rows[self._is_target(rows)]
        return sequence.read_detections(find_detections(sequence.name, sequence, source))

    def _annotate(self, frames: list[dict[str, Any]], rows: Rows, first_identity: int) -> int:
        """Give each frame its ``instances``. Returns the number of identities used."""
        rows = rows.between(frames[0]["frame_number"], frames[-1]["frame_number"])
        has_area = (rows.boxes[:, 2:] > rows.boxes[:, :2]).all(axis=1)
        rows = rows[has_area & (np.isin(rows.classes, (PEDESTRIAN, *DISTRACTORS)) | bool(self.own_classes))]
        known = np.unique(rows.ids[self._has_identity(rows)])
        for frame in frames:
            here = rows.at(frame["frame_number"])
            identities = np.where(self._has_identity(here), first_identity + known.searchsorted(here.ids), -1)
            # An ignored region has class 0, and needs a label that exists.
            labels = (here.classes - 1).clip(0) if self.own_classes else np.zeros_like(here.classes)
            frame["instances"] = to_instances(here.boxes, labels, identities, ~self._is_target(here))
        return len(known)

    def _is_target(self, rows: Rows) -> np.ndarray:
        is_scored_class = (rows.classes == PEDESTRIAN) | bool(self.own_classes)
        return is_scored_class & (rows.scores != 0) & (rows.visibility >= self.min_visibility)

    def _has_identity(self, rows: Rows) -> np.ndarray:
        return self._is_target(rows) & (rows.ids >= 0) & (rows.visibility >= self.min_identity_visibility)
