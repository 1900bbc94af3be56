"""The official scores as an mmengine metric."""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmdet.registry import METRICS
from mmengine.dist import all_gather_object, broadcast_object_list, is_main_process
from mmengine.evaluator import BaseMetric
from mmengine.logging import MessageHub, print_log

from ..adapters.sample_tracker import settled_tracks
from ..errors import InputError
from ..formats.finding import find_sequences
from ..formats.sequence import Sequence as Video
from ..structures import Tracks
from .files import compare_file, count, write_tracks
from .official import summarize
from .table import format_scores

_Frame = tuple[tuple[str, str], int, list[Tracks]]  # (root, name), frame number, frames settled with it


@METRICS.register_module()
class TrackingMetric(BaseMetric):
    """Writes result files and scores them as ``mottrack eval`` does, over the frames that were tracked.

    Args:
        out_dir: Where to keep the files. Nothing else in that folder is touched.
        benchmark: Whose distractor rules apply; by default the sequence's name decides.
        labelled_frames: Score only the frames on which the ground truth has a row.
    """

    default_prefix = ""

    def __init__(
        self,
        out_dir: str | None = None,
        benchmark: str | None = None,
        prefix: str | None = None,
        labelled_frames: bool = False,
    ) -> None:
        super().__init__(prefix=prefix)
        self.out_dir = out_dir
        self.benchmark = benchmark
        self.labelled_frames = labelled_frames

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for video in data_samples:
            for sample in video["video_data_samples"]:
                sequence = (sample.sequence_root, sample.sequence_name)
                self.results.append((sequence, sample.frame_number, settled_tracks(sample)))

    def evaluate(self, size: int) -> dict[str, float]:
        # The base class expects equal shares, and would cut off the processes with longer videos.
        frames = [frame for share in all_gather_object(self.results) for frame in share]
        self.results.clear()
        scores = [self.compute_metrics(frames) if is_main_process() else {}]
        broadcast_object_list(scores)
        return {f"{self.prefix}/{name}" if self.prefix else name: value for name, value in scores[0].items()}

    def compute_metrics(self, results: list[_Frame]) -> dict[str, float]:
        videos: dict[tuple[str, str], tuple[list[int], list[Tracks]]] = {}
        for key, number, settled in results:
            numbers, tracked = videos.setdefault(key, ([], []))
            numbers.append(number)
            tracked.extend(settled)
        roots = {root for root, _ in videos}
        sequences = {(root, each.name): each for root in roots for each in find_sequences(Path(root))}

        labelled = []
        with TemporaryDirectory() as scratch:
            for key, (numbers, tracked) in sorted(videos.items()):
                sequence = sequences[key]
                path = Path(self.out_dir or scratch) / f"{sequence.name}.txt"
                write_tracks(path, sequence, {numbers[each.frame - 1]: each for each in tracked})
                if sequence.has_ground_truth():
                    labelled.append((sequence, path, range(numbers[0], numbers[-1] + 1)))
            if self.out_dir is not None:
                print_log(f"Results are in {self.out_dir}", logger="current")
            return self._score(labelled) if labelled else {}

    def _score(self, files: list[tuple[Video, Path, range]]) -> dict[str, float]:
        is_validation = MessageHub.get_current_instance().get_info("loop_stage") == "val"
        try:
            counts = {
                each.name: count(compare_file(each, path, frames, self.benchmark, self.labelled_frames))
                for each, path, frames in files
            }
            summary = summarize(counts)
        except InputError as error:
            # A fault in the validation set gives no figures, but must not end a long training.
            if not is_validation:
                raise
            print_log(f"This validation has no scores: {error}", logger="current", level=logging.WARNING)
            return {}
        print_log("\n" + format_scores(summary), logger="current")
        # mmdet's analyze_logs.py knows a validation's line in the log by a name with a slash.
        return summary["combined"] | ({"scored/videos": len(files)} if is_validation else {})
