"""The official scores as an mmengine metric."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmdet.registry import METRICS
from mmengine.dist import all_gather_object, broadcast_object_list, is_main_process
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from ..association.records import Tracks
from ..formats.mot_text import writing_results
from ..formats.sequence import read_sequence
from ..models.trackers.samples import settled_tracks
from .files import count_file
from .official import summarize
from .table import format_scores

_Frame = tuple[str, int, list[Tracks]]  # sequence folder, frame number, frames settled with it


@METRICS.register_module()
class TrackingMetric(BaseMetric):
    """Writes result files and scores them as ``mottrack eval`` does, over the frames that were tracked.

    Args:
        out_dir: Where to keep the files. Nothing else in that folder is touched.
        benchmark: Whose distractor rules apply; by default the sequence's name decides.
    """

    default_prefix = ""

    def __init__(
        self, out_dir: str | None = None, benchmark: str | None = None, prefix: str | None = None
    ) -> None:
        super().__init__(prefix=prefix)
        self.out_dir = out_dir
        self.benchmark = benchmark

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for video in data_samples:
            for sample in video["video_data_samples"]:
                self.results.append((sample.sequence_root, sample.frame_number, settled_tracks(sample)))

    def evaluate(self, size: int) -> dict[str, float]:
        # The base class expects equal shares, and would cut off the processes with longer videos.
        frames = [frame for share in all_gather_object(self.results) for frame in share]
        self.results.clear()
        scores = [self.compute_metrics(frames) if is_main_process() else {}]
        broadcast_object_list(scores)
        return {f"{self.prefix}/{name}" if self.prefix else name: value for name, value in scores[0].items()}

    def compute_metrics(self, results: list[_Frame]) -> dict[str, float]:
        videos: dict[str, tuple[list[int], list[Tracks]]] = {}
        for root, number, settled in results:
            numbers, tracked = videos.setdefault(root, ([], []))
            numbers.append(number)
            tracked.extend(settled)

        counts = {}
        with TemporaryDirectory() as scratch:
            for root, (numbers, tracked) in sorted(videos.items()):
                sequence = read_sequence(Path(root))
                path = Path(self.out_dir or scratch) / f"{sequence.name}.txt"
                with writing_results(path) as write:
                    for tracks in tracked:
                        write(numbers[tracks.frame - 1], tracks.ids, tracks.boxes, tracks.scores, None)
                if sequence.ground_truth_path.exists():
                    frames = range(numbers[0], numbers[-1] + 1)
                    counts[sequence.name] = count_file(
                        sequence, sequence.read_ground_truth(), path, frames, self.benchmark
                    )
        if self.out_dir is not None:
            print_log(f"Results are in {self.out_dir}", logger="current")
        if not counts:
            return {}
        summary = summarize(counts)
        print_log("\n" + format_scores(summary), logger="current")
        return summary["combined"]
