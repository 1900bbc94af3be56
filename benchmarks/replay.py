"""Running trackers over val-half on stored detections and features, so that only association differs."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tqdm import tqdm

from mottrack_plugin.association.life_cycle import LifeCycle
from mottrack_plugin.association.records import Detections, View
from mottrack_plugin.evaluation.files import score_folder
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.mot_text import read_detections, writing_results
from mottrack_plugin.formats.sequence import Sequence, select_sequences
from mottrack_plugin.formats.sources import PUBLIC, find_detections
from mottrack_plugin.models import BilinearLSTMTracker

SPLIT = "val-half"


@dataclass(frozen=True)
class Clip:
    sequence: Sequence
    frames: dict[int, tuple[Detections, View]]


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-root", type=Path, required=True, help="MOT17 as downloaded")
    parser.add_argument("--detections", required=True, help="a folder of files, or public; scores in 0..1")
    parser.add_argument("--videos", nargs="+", help="only these, such as MOT17-09-SDP")


def load_clips(args: argparse.Namespace, tracker: BilinearLSTMTracker) -> list[Clip]:
    """Every detection that ``tracker`` would use, with its encoder's features."""
    encoder, clips = tracker.scorer.encoder, []
    embedder = encoder.fingerprint()
    for sequence in select_sequences(args.data_root / "train", args.videos, args.detections == PUBLIC):
        rows = read_detections(find_detections(sequence.name, sequence, args.detections))
        rows = rows[rows.scores >= tracker.min_score]
        frames = {}
        for number, path in tqdm(sequence.images_in(SPLIT).items(), desc=sequence.name, mininterval=5):
            image, here = read_image(path), rows.at(number)
            features = encoder.encode(image, here.boxes) if len(here) else np.zeros((0, 0))
            view = View(image.shape[1::-1], partial(read_image, path), embedder=embedder)
            frames[number] = (Detections(here.boxes, here.scores, here.classes - 1, features), view)
        clips.append(Clip(sequence, frames))
    return clips


def replay(
    tracker: LifeCycle, clips: list[Clip], alter: Callable[[Detections], Detections] | None = None
) -> dict[str, Any]:
    """The scores as ``mottrack eval`` gives them, and under ``"seconds"`` the time in ``update``."""
    seconds = 0.0
    with TemporaryDirectory() as folder:
        for clip in clips:
            tracker.reset(clip.sequence.frame_rate)
            inputs = [(alter(found) if alter else found, view) for found, view in clip.frames.values()]
            start = time.perf_counter()
            output = [tracker.update(*frame) for frame in inputs] + tracker.flush()
            seconds += time.perf_counter() - start
            with writing_results(Path(folder) / f"{clip.sequence.name}.txt") as write:
                for number, tracks in zip(clip.frames, output[tracker.delay :], strict=True):
                    write(number, tracks.ids, tracks.boxes, tracks.scores, None)
        return score_folder(clips[0].sequence.root.parent, Path(folder), SPLIT) | {"seconds": seconds}


def shuffled(detections: Detections, random: np.random.Generator) -> Detections:
    return replace(detections, embeddings=random.permutation(detections.embeddings))


def print_header(*columns: str) -> None:
    print_row("", *columns)
    print_row(*["---"] * (len(columns) + 1))


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


SCORES = ("HOTA", "MOTA", "IDF1", "IDSW")


def headline(summary: dict[str, Any]) -> list[float]:
    return [summary["combined"][name] for name in SCORES]
