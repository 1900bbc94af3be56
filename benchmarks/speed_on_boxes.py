"""Our trackers against roboflow's ByteTrack on given boxes: the time for a frame, and for starting."""

import argparse
import sys
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

import numpy as np
from processes import measure_process
from rival_trackers import roboflow, use_environment
from support import Ratio, median_seconds

from mottrack_plugin import Tracker
from mottrack_plugin.structures import Detections

OUR_START = """
from mottrack_plugin import Tracker
assert len(Tracker().update(None, [[10, 10, 50, 110, 0.9]]))
"""
THEIR_START = """
import numpy, supervision, trackers
found = supervision.Detections(numpy.array([[10.0, 10, 50, 110]]), confidence=numpy.array([0.9]))
assert len(trackers.ByteTrackTracker().update(found))
"""


def walkers(count: int, missed_share: float = 0.05) -> Iterator[np.ndarray]:
    """Detections of a crowd that paces up and down a 1920x1080 picture. A larger crowd is farther away."""
    random = np.random.default_rng(0)
    height = random.uniform(0.7, 1.3, count) * 200 * (50 / count) ** 0.4
    sizes, start = np.column_stack([0.4 * height, height]), random.uniform(0, 2, (count, 2))
    room, velocity = (1920, 1080) - sizes, random.normal(0, 0.012, (count, 2)) * height[:, None]
    for frame in range(2**62):
        corners = room * np.abs((start + frame * velocity / room) % 2 - 1)
        boxes = np.hstack([corners, corners + sizes]) + random.normal(0, 0.01, (count, 4)) * height[:, None]
        yield np.column_stack([boxes, random.uniform(0.5, 1, count)])[random.random(count) >= missed_share]


def crowds(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    use_environment(args.rivals)

    def times(count: int, name: str) -> dict[str, float]:
        ours, theirs = Tracker(tracker=name), roboflow("ByteTrackTracker", 30)
        frames = list(islice(walkers(count), 301))
        own_frames = iter(frames)
        their_frames = iter([Detections.of(rows[:, :4], rows[:, 4]) for rows in frames])
        jobs = {
            "ours": lambda: ours.update(None, next(own_frames)),
            "theirs": lambda: theirs(next(their_frames), None),
        }
        return median_seconds(jobs, len(frames) - 1)

    for name, count in product(("fusion", "motion"), (5, 50, 200, 1000)):
        seconds = times(count, name)
        yield (
            f"roboflow ByteTrack / `{name}`, {count} walkers, ms",
            1e3 * seconds["theirs"],
            1e3 * seconds["ours"],
        )


def start(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    """Each library starts in its own environment. The first round fills the file cache and does not count."""
    use_environment(args.rivals)
    jobs = ((sys.executable, OUR_START), (args.rivals / "bin/python", THEIR_START))
    rounds = [[measure_process(code, python=python) for python, code in jobs] for _ in range(args.rounds + 1)]
    seconds, peaks = np.median(rounds[1:], axis=0).T
    yield "Process start to first tracks, `fusion` / roboflow ByteTrack, s", seconds[0], seconds[1]
    yield "Their peak memory, MiB", peaks[0], peaks[1]
