"""The options that ``track`` and ``tune`` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.sequence import SPLITS

if TYPE_CHECKING:
    from ..apis.tracker import Tracker


def add_tracker_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="CONFIG", help="a config file or name (the starter model)")
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="its weights, or an exported .onnx")
    parser.add_argument("--detections", metavar="public|FILE|DIR", help="use these boxes, not the model's")
    parser.add_argument(
        "--tracker",
        metavar="NAME",
        help="fusion, motion, relationtrack, blstm, blstm-mht, blstm-gte or a config file "
        "(fusion, unless --model brings its own)",
    )
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames to track")
    parser.add_argument("--fill-gaps", type=int, metavar="N", help="fill gaps of up to N frames; not online")
    parser.add_argument("--device", help="such as cpu or cuda:0 (a GPU if there is one)")
    parser.add_argument(
        "--precision", choices=["auto", "fp32", "bf16", "fp16"], help="auto is the fastest that is native"
    )


def tracker_from(args: argparse.Namespace) -> "Tracker":
    from ..apis.tracker import Tracker

    return Tracker(
        args.model,
        args.checkpoint,
        args.tracker,
        args.device,
        fill_gaps=args.fill_gaps,
        precision=args.precision,
    )
