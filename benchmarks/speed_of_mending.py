"""Mending against online association, and how it grows with a video's length."""

import argparse
import time
import tracemalloc
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from speed_on_boxes import walkers
from support import Ratio, median_seconds

from mottrack_plugin import Tracker, mend
from mottrack_plugin.structures import Tracks

USUAL_FRAMES = 1000


def tracked(count: int, frames: int) -> tuple[list[Tracks], float]:
    tracker, rows = Tracker(), list(islice(walkers(count), frames))
    start = time.perf_counter()
    return [tracker.update(None, each) for each in rows], time.perf_counter() - start


def peak_mib(tracks: list[Tracks]) -> float:
    """Of NumPy's arrays and Python's objects."""
    tracemalloc.start()
    mend(tracks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def mending(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    for count in (5, 50, 200, 1000):
        tracks, seconds = tracked(count, 300)
        own = median_seconds({"mend": lambda: mend(tracks)}, 1)["mend"]  # noqa: B023 (it runs at once)
        yield f"`mend` / online association, {count} walkers, s", own, seconds
    long = tracked(30, 10 * USUAL_FRAMES)[0]
    short = long[:USUAL_FRAMES]
    times = median_seconds({"long": lambda: mend(long), "short": lambda: mend(short)}, 2)
    yield f"`mend` on {len(long):,} / {len(short):,} frames of 30 walkers, s", times["long"], times["short"]
    yield "Their peak memory, MiB", peak_mib(long), peak_mib(short)
