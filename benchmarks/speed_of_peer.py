"""From a video file to tracks: the default model against Ultralytics' smallest, with its default tracker."""

import argparse
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from processes import COMMAND, measure_process
from rival_trackers import use_environment
from support import Ratio, median_seconds, write_clip

from mottrack_plugin import Tracker

# Ultralytics' default, and ours.
LONG_SIDES = (640, 1088)
THEIR_COMMAND = """
import sys, ultralytics
assert list(ultralytics.YOLO(sys.argv[1]).track(sys.argv[2], stream=True, verbose=False))
"""


def whole_frames(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    use_environment(args.rivals)
    os.environ["YOLO_OFFLINE"] = "1"
    import torch
    from ultralytics import YOLO

    clip, threads = write_clip(args.video, args.short, folder / "peer.mp4"), torch.get_num_threads()
    ours, models = Tracker(device=args.device), {side: YOLO(args.yolo) for side in LONG_SIDES}

    def theirs(side: int) -> None:
        for _ in models[side].track(clip, stream=True, verbose=False, imgsz=side, device=args.device):
            # It would leave one core idle, which is half of a small machine.
            torch.set_num_threads(threads)

    jobs = {str(side): lambda side=side: theirs(side) for side in LONG_SIDES}
    seconds = median_seconds(jobs | {"ours": lambda: deque(ours.stream(clip), 1)}, args.rounds)
    times = {name: 1e3 * each / args.short for name, each in seconds.items()}
    for side in LONG_SIDES:
        yield f"Ultralytics {args.yolo} at {side} pixels / the default, ms", times[str(side)], times["ours"]

    def cold() -> list[tuple[float, float]]:
        other = measure_process(THEIR_COMMAND, args.yolo, clip, python=args.rivals / "bin/python")
        return [other, measure_process(COMMAND, "track", clip, "--out", folder / "peer")]

    total, peaks = np.median([cold() for _ in range(3)], axis=0).T
    yield f"Both with their defaults from a cold start, {args.short} frames, s", total[0], total[1]
    yield "Their peak memory, MiB", peaks[0], peaks[1]
