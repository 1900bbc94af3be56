"""Track videos, folders of images, or MOTChallenge sequences."""

import argparse
from pathlib import Path

from ..formats.outputs import OutputGuard
from .output_options import add_overwrite_option, named_weights, tracking_inputs
from .tracker_options import add_settings_option, add_tracker_options, tracker_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        type=Path,
        nargs="+",
        metavar="SOURCE",
        help="a video, a folder of images, a sequence or a folder of them",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets <name>.txt for each video"
    )
    add_tracker_options(parser)
    parser.add_argument("--births", metavar="public|FILE|DIR", help="start tracks only at these boxes")
    parser.add_argument("--offline", action="store_true", help="mend the tracks with the whole video in view")
    add_settings_option(parser, "change the settings of --offline", "--set-offline")
    parser.add_argument("--video", action="store_true", help="also write <name>.mp4 with the tracks drawn")
    parser.add_argument("--frame-rate", type=float, metavar="R", help="frames a second (the source's, or 30)")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..formats.source_names import find_all_sources, planned_results

    # A mistyped path or a refused output should not have to wait for torch.
    sources = find_all_sources(args.sources, args.detections, args.births)
    outputs = planned_results(sources, args.out, args.video)
    inputs = [*tracking_inputs(args, sources), *named_weights(args.set_offline)]
    with OutputGuard(outputs, inputs, args.overwrite):
        from ..apis.track_files import track_sources

        tracker, mender = tracker_from(args), None
        if args.offline or args.set_offline:
            from ..pipeline.mending import build_mender

            mender = build_mender(dict(args.set_offline))
        for path in track_sources(
            tracker, sources, args.out, args.split, args.video, args.frame_rate, mender
        ):
            print(path)
