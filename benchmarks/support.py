"""What the benchmarks share: their data options, timing, and Markdown tables."""

import argparse
import time
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import t as student

from mottrack_plugin import Tracker
from mottrack_plugin.apis.replay import Clip, record
from mottrack_plugin.formats.finding import select_sequences
from mottrack_plugin.formats.sequence import SPLITS
from mottrack_plugin.formats.sources import PUBLIC, Source, find_detections
from mottrack_plugin.formats.video import Video, writing_video
from mottrack_plugin.perception.scorer_runner import ScorerRunner
from mottrack_plugin.perception.scorers import OWN

SCORES = ("HOTA", "MOTA", "IDF1", "IDSW")
Ratio = tuple[str, float, float]  # What is compared, the measured value, and what it is divided by.


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-root", type=Path, required=True, help="the dataset as downloaded")
    parser.add_argument("--detections", required=True, help="a folder of files, or public")
    parser.add_argument("--videos", nargs="+", help="only these, such as MOT17-09-SDP")
    parser.add_argument("--subset", default="train")
    parser.add_argument("--split", choices=SPLITS, default="val-half")


def chosen_sources(args: argparse.Namespace) -> list[Source]:
    sequences = select_sequences(args.data_root / args.subset, args.videos, args.detections == PUBLIC)
    return [Source(each.name, each, find_detections(each.name, each, args.detections)) for each in sequences]


def load_clips(args: argparse.Namespace, tracker: str = "blstm") -> list[Clip]:
    """The detections as that tracker prepares them, with its scorer's embeddings."""
    recorder = Tracker(tracker=tracker)
    return [record(recorder, source, args.split) for source in chosen_sources(args)]


def scorer_of(tracker: Tracker) -> ScorerRunner:
    """The tracker's pair scorer on crops."""
    assert tracker.pipeline.scorers is not None
    return tracker.pipeline.scorers.named(OWN)


def write_clip(video: Path, length: int, path: Path) -> Path:
    """The video's first frames, encoded again."""
    with writing_video(path, 30) as write:
        for image in islice(Video.open(video), length):
            write(image)
    return path


def median_seconds(jobs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Runs the jobs in turn, so that a slow spell of the machine hits all alike. One round warms up."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: float(np.median(each[1:])) for name, each in seconds.items()}


def paired_difference(differences: np.ndarray) -> str:
    """The mean of the differences between runs of one seed, with its 95% confidence interval."""
    seeds = len(differences)
    reach = student.ppf(0.975, seeds - 1) * differences.std(ddof=1) / np.sqrt(seeds)
    return f"{differences.mean():+.2f} ± {reach:.2f}"


def print_header(*columns: str) -> None:
    print()
    print_row("", *columns)
    print_row(*["---"] * (len(columns) + 1))


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def headline(summary: dict[str, Any]) -> list[float]:
    return [summary["combined"][name] for name in SCORES]
