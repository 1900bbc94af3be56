"""How peak memory grows with a video's length and with the number of streams, for the default model."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from processes import COMMAND, measure_process
from support import Ratio, write_clip

# Every stream has a picture of its own in memory, as it would from a camera of its own.
STREAMS = """
import itertools, pathlib, sys
from mottrack_plugin import Streams
from mottrack_plugin.formats.video import Video
streams, (count, length) = Streams(), map(int, sys.argv[2:])
for image in itertools.islice(Video.open(pathlib.Path(sys.argv[1])), length):
    streams.update({name: image.copy() for name in range(count)})
"""
MANY_STREAMS, LONGER = 8, 10


def memory(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    def peak(length: int) -> float:
        clip = write_clip(args.video, length, folder / f"{length}.mp4")
        return measure_process(COMMAND, "track", clip, "--out", folder / "out", "--video").peak_mib

    longer = LONGER * args.short
    yield f"Peak memory on {longer} / on {args.short} frames, MiB", peak(longer), peak(args.short)


def streams(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    many, one = (
        measure_process(STREAMS, args.video, each, args.short).peak_mib for each in (MANY_STREAMS, 1)
    )
    yield f"Peak memory of {MANY_STREAMS} streams / of one, {args.short} frames each, MiB", many, one
