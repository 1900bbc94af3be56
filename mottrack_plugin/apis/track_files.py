"""Tracking or mending one video into its result files."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.result_files import ResultFiles
from ..formats.sources import Source
from .frame_loop import Feeding, tracked_frames
from .legends import legend_of_detector, legend_of_file
from .mend_files import mended_results, read_own_results, tracked_offline
from .tracker import Tracker
from .writing import write_results

if TYPE_CHECKING:
    from ..offline import Mender

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """What is done to every source. With a ``mender``, the tracking is offline."""

    files: ResultFiles
    feeding: Feeding = field(default_factory=Feeding)
    mender: "Mender | None" = None

    def feeding_of(self, title: str) -> Feeding:
        return replace(self.feeding, keep_images=self.files.with_video, title=title)


def track_source(
    tracker: Tracker, source: Source, job: Job, title: str | None = None, is_alone: bool = True
) -> list[Path]:
    detections, feeding = (
        source.read_detections(tracker.classes is not None),
        job.feeding_of(title or source.name),
    )
    if detections is None:
        legend = legend_of_detector(tracker, source)
    else:
        legend = legend_of_file(detections, source, tracker.classes, is_alone)
    if job.mender is None:
        frames = tracked_frames(tracker, source, detections, feeding)
    else:
        frames = tracked_offline(tracker, job.mender, source, detections, feeding)
    write_results(
        frames, paths := job.files.paths(source.name), legend, feeding.frame_rate or source.footage.frame_rate
    )
    if tracker.dropped:
        logger.warning(
            "%s: dropped %d detections with no area, no finite value or no part in the image",
            source.detections_path or source.name,
            tracker.dropped,
        )
    return paths


def mend_source(reader: Tracker, source: Source, results: Path, job: Job, title: str) -> list[Path]:
    assert job.mender is not None
    rows, feeding = read_own_results(source, results, job.feeding.split), job.feeding_of(title)
    frames = mended_results(reader, job.mender, source, results, rows, feeding)
    legend, paths = legend_of_file(rows, source, None, True), job.files.paths(source.name)
    write_results(frames, paths, legend, feeding.frame_rate or source.footage.frame_rate)
    return paths
