"""The options that ``track`` and ``tune`` share."""

import argparse
from ast import literal_eval
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..formats.sequence import SPLITS

if TYPE_CHECKING:
    from ..apis.tracker import Tracker


def add_tracker_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        help="a config, a name from mmdet's model zoo, hf:OWNER/NAME or hf:FOLDER (the starter model)",
    )
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="its weights, or an exported .onnx")
    parser.add_argument("--detections", metavar="public|FILE|DIR", help="use these boxes, not the model's")
    parser.add_argument(
        "--tracker",
        metavar="NAME",
        help="fusion, motion, relationtrack, blstm, blstm-mht, blstm-gte or a config file "
        "(fusion, unless --model brings its own)",
    )
    add_encoder_option(parser)
    add_settings_option(parser, "change the tracker's settings, such as birth_score=0.3")
    parser.add_argument(
        "--score-range",
        nargs=2,
        type=float,
        metavar=("LOW", "HIGH"),
        help="the detector's lowest and highest score, if they are not probabilities",
    )
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames to track")
    parser.add_argument("--fill-gaps", type=int, metavar="N", help="fill gaps of up to N frames; not online")
    parser.add_argument("--device", help="such as cpu or cuda:0 (a GPU if there is one)")
    parser.add_argument(
        "--precision",
        choices=["auto", "fp32", "bf16", "fp16", "int8"],
        help="auto is the fastest that is native",
    )


def add_encoder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoder", metavar="NAME", help="a timm or hub model for appearance, such as facebook/dinov2-small"
    )


def add_settings_option(parser: argparse.ArgumentParser, meaning: str, name: str = "--set") -> None:
    parser.add_argument(
        name, nargs="+", action="extend", default=[], type=_setting, metavar="KEY=VALUE", help=meaning
    )


def tracker_from(args: argparse.Namespace) -> "Tracker":
    from ..apis.tracker import Tracker

    named = {"fill_gaps": args.fill_gaps, "score_range": args.score_range and tuple(args.score_range)}
    named |= {"encoder": args.encoder, "classes": vars(args).get("classes")}
    options = {
        key: value for key, value in (named | {"precision": args.precision}).items() if value is not None
    }
    settings = dict(args.set)
    for name in ("model", "checkpoint", "tracker", "device", "frame_rate", "image_size", "classes", *options):
        if name in settings:
            raise InputError(f"--set {name}: this is not set that way; see the command's own options")
    return Tracker(args.model, args.checkpoint, args.tracker, args.device, **options, **settings)


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    # ``float`` reads what Python's syntax does not, such as inf.
    for parse in (literal_eval, float):
        with suppress(ValueError, SyntaxError):
            return key, parse(value.title() if value.lower() in ("true", "false", "none") else value)
    return key, value
