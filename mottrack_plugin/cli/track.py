"""Track a video, a folder of images, or MOTChallenge sequences."""

import argparse
from pathlib import Path

from .tracker_options import add_tracker_options, tracker_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, help="a video, a folder of images, a sequence or a folder of them"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets <name>.txt for each video"
    )
    add_tracker_options(parser)
    parser.add_argument("--births", metavar="public|FILE|DIR", help="start tracks only at these boxes")
    parser.add_argument("--video", action="store_true", help="also write <name>.mp4 with the tracks drawn")
    parser.add_argument("--frame-rate", type=float, metavar="R", help="frames a second (the source's, or 30)")


def run(args: argparse.Namespace) -> None:
    from ..formats.sources import find_sources

    # A mistyped path should not have to wait for torch.
    sources = find_sources(args.source, args.detections, args.births)

    from ..apis.track_files import track_sources

    for path in track_sources(tracker_from(args), sources, args.out, args.split, args.video, args.frame_rate):
        print(path)
