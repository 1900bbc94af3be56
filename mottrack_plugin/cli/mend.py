"""Mend any tracker's result files with hindsight: cut, link, fill and smooth their tracks."""

import argparse
from pathlib import Path
from typing import Any

from ..errors import Failures, InputError
from ..formats.outputs import OutputGuard
from ..formats.sequence import SPLITS
from .output_options import add_result_options, announce, named_weights, result_files
from .tracker_options import add_encoder_option, add_settings_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="SOURCE",
        help="a video, a folder of images, a sequence or a folder of them",
    )
    parser.add_argument("results", type=Path, metavar="RESULTS", help="a result file, or a folder of them")
    add_result_options(parser)
    add_settings_option(parser, "change the steps' settings, such as keep_threshold=0.3")
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames that were tracked")
    parser.add_argument(
        "--no-frames", action="store_true", help="mend by the boxes alone, which is far quicker"
    )
    parser.add_argument("--device", help="for appearance, such as cpu or cuda:0 (a GPU if there is one)")
    add_encoder_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..formats.inputs import box_files, source_files
    from ..formats.sources import sources_with_results

    results, files = sources_with_results(args.source, args.results), result_files(args)
    sources = [source for source, _ in results]
    inputs = [box_files(args.results), *(path for each in sources for path in source_files(each))]
    if args.no_frames and args.encoder:
        raise InputError("--encoder reads the frames, so it cannot go with --no-frames")
    with OutputGuard(files.planned(sources), [*inputs, *named_weights(args.set)], args.overwrite):
        from ..apis.batches import titles
        from ..apis.frame_loop import Feeding
        from ..apis.track_files import Job, mend_source
        from ..apis.tracker import Tracker
        from ..pipeline.mending import build_mender

        job = Job(files, Feeding(args.split, frame_rate=args.frame_rate), build_mender(dict(args.set)))
        blind: dict[str, Any] = dict(appearance=False, compensate_camera=False) if args.no_frames else {}
        # The filter must leave every box of a track as it is.
        unfiltered: dict[str, Any] = dict(min_score=0, score_range=(0, 1), same_object_iou=1)
        reader, failures = (
            Tracker(device=args.device, encoder=args.encoder, **unfiltered, **blind),
            Failures(),
        )
        failures.expect(len(results))
        for (source, path), title in zip(results, titles(sources), strict=True):
            with failures.noting():
                announce(mend_source(reader, source, path, job, title))
    failures.raise_any()
