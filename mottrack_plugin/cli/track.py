"""Track a video, a folder of images, or MOTChallenge sequences."""

import argparse
from pathlib import Path

from ..formats.sequence import SPLITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, help="a video, a folder of images, a sequence or a folder of them"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets <name>.txt for each video"
    )
    parser.add_argument("--model", metavar="CONFIG", help="a config file or name (the starter model)")
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="its weights (the starter weights)")
    parser.add_argument("--detections", metavar="public|FILE|DIR", help="use these boxes, not the model's")
    parser.add_argument(
        "--tracker",
        metavar="NAME",
        help="relationtrack, blstm, blstm-mht, blstm-gte, motion or a config file",
    )
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames to track")
    parser.add_argument("--fill-gaps", type=int, metavar="N", help="fill gaps of up to N frames; not online")
    parser.add_argument("--video", action="store_true", help="also write <name>.mp4 with the tracks drawn")
    parser.add_argument("--device", help="such as cpu or cuda:0 (a GPU if there is one)")
    parser.add_argument("--frame-rate", type=float, metavar="R", help="frames a second (the source's, or 30)")
    parser.add_argument(
        "--precision", choices=["auto", "fp32", "bf16"], help="auto is bf16 where it is native"
    )


def run(args: argparse.Namespace) -> None:
    from ..formats.sources import find_sources

    # A mistyped path should not have to wait for torch.
    sources = find_sources(args.source, args.detections)

    from ..apis.track_files import track_sources
    from ..apis.tracker import Tracker

    tracker = Tracker(
        args.model,
        args.checkpoint,
        args.tracker,
        args.device,
        fill_gaps=args.fill_gaps,
        precision=args.precision,
    )
    for path in track_sources(tracker, sources, args.out, args.split, args.video, args.frame_rate):
        print(path)
