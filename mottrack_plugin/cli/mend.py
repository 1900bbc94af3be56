"""Mend any tracker's result files with hindsight: cut, link, fill and smooth their tracks."""

import argparse
from pathlib import Path
from typing import Any

from ..formats.outputs import OutputGuard
from ..formats.sequence import SPLITS
from .output_options import add_overwrite_option, named_weights
from .tracker_options import add_settings_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="SOURCE",
        help="a video, a folder of images, a sequence or a folder of them",
    )
    parser.add_argument("results", type=Path, metavar="RESULTS", help="a result file, or a folder of them")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets <name>.txt for each video"
    )
    add_settings_option(parser, "change the steps' settings, such as keep_threshold=0.3")
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames that were tracked")
    parser.add_argument(
        "--no-frames", action="store_true", help="mend by the boxes alone, which is far quicker"
    )
    parser.add_argument("--device", help="for appearance, such as cpu or cuda:0 (a GPU if there is one)")
    parser.add_argument("--video", action="store_true", help="also write <name>.mp4 with the tracks drawn")
    parser.add_argument("--frame-rate", type=float, metavar="R", help="frames a second (the source's, or 30)")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..formats.inputs import box_files, source_files
    from ..formats.source_names import planned_results
    from ..formats.sources import sources_with_results

    results = sources_with_results(args.source, args.results)
    inputs = [box_files(args.results), *(path for source, _ in results for path in source_files(source))]
    inputs += named_weights(args.set)
    outputs = planned_results([source for source, _ in results], args.out, args.video)
    with OutputGuard(outputs, inputs, args.overwrite):
        from ..apis.track_files import mend_sources
        from ..apis.tracker import Tracker
        from ..pipeline.mending import build_mender

        mender = build_mender(dict(args.set))
        blind: dict[str, Any] = dict(appearance=False, compensate_camera=False) if args.no_frames else {}
        reader = Tracker(device=args.device, min_score=0, score_range=(0, 1), **blind)
        for path in mend_sources(reader, mender, results, args.out, args.split, args.video, args.frame_rate):
            print(path)
