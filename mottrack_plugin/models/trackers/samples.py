"""Between our trackers' arrays and mmdet's data samples."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

from ...association.life_cycle import LifeCycle
from ...association.records import Detections, Tracks, View
from ...formats.images import read_image
from ...formats.sequence import read_sequence


class SampleTracker(LifeCycle):
    """Gives a tracker the ``track`` method that mmdet's tracking models call."""

    def track(
        self,
        data_sample: DetDataSample,
        embed: Callable[[np.ndarray], np.ndarray] | None = None,
        embedder: str | None = None,
        **kwargs: Any,
    ) -> InstanceData:
        """Track ``data_sample.pred_instances`` and return this frame's tracks as they stand now.

        A tracker with a delay may still revise them. The frames that have become final are left
        in ``data_sample.settled_tracks``, which ``TrackingMetric`` scores.
        """
        if data_sample.frame_id == 0:
            # mmdet's datasets state no frame rate, so it comes from the seqinfo.ini above the images.
            folder = Path(data_sample.get("img_path", "")).parent.parent
            self.reset(data_sample.get("frame_rate") or read_sequence(folder).frame_rate)
        # The image that mmdet's models may pass along is resized and normalised, so we read the source.
        read = cache(lambda: read_image(Path(data_sample.img_path)))
        size = data_sample.ori_shape[1::-1] if "ori_shape" in data_sample else read().shape[1::-1]
        view = View(size, read, embed, embedder, birth_boxes=data_sample.get("birth_boxes"))
        settled = [self.update(to_detections(data_sample.pred_instances), view)]
        if data_sample.frame_id + 1 == data_sample.get("ori_video_length", data_sample.get("video_length")):
            settled += self.flush()
        data_sample.settled_tracks = [tracks for tracks in settled if tracks.frame > 0]
        return _to_instances(self.latest).to(data_sample.pred_instances.bboxes.device)


def to_detections(instances: InstanceData) -> Detections:
    arrays = instances.numpy()
    embeddings = arrays.get("embeddings", np.zeros((len(arrays), 0)))
    return Detections(arrays.bboxes.astype(float), arrays.scores.astype(float), arrays.labels, embeddings)


def settled_tracks(sample: DetDataSample) -> list[Tracks]:
    """The frames that became final with this sample, from our trackers or from mmdet's."""
    if "settled_tracks" in sample:
        return sample.settled_tracks
    arrays = sample.pred_track_instances.numpy()
    # mmdet's ids count from 0.
    return [Tracks(sample.frame_id + 1, arrays.instances_id + 1, arrays.bboxes, arrays.scores, arrays.labels)]


def _to_instances(tracks: Tracks) -> InstanceData:
    return InstanceData(
        instances_id=torch.tensor(tracks.ids),
        bboxes=torch.tensor(tracks.boxes, dtype=torch.float32),
        scores=torch.tensor(tracks.scores, dtype=torch.float32),
        labels=torch.tensor(tracks.labels),
    )
