"""Search a tracker's settings on labelled sequences, and write them as a config for --tracker."""

import argparse
from pathlib import Path

from ..formats.inputs import dataset_files
from ..formats.outputs import guard_file
from .output_options import add_overwrite_option, tracking_inputs
from .tracker_options import add_tracker_options, tracker_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, metavar="GT", help="a sequence, a folder of them, or a JSON file")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the config, such as tuned.py"
    )
    add_tracker_options(parser)
    parser.add_argument("--trials", type=int, default=60, metavar="N", help="settings to try (60)")
    parser.add_argument("--hold-out", nargs="+", metavar="NAME", help="sequences to judge on (every third)")
    parser.add_argument("--seed", type=int, default=0)
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..formats.sources import find_sources

    sources = find_sources(args.truth, args.detections)
    inputs = [*dataset_files(args.truth), *tracking_inputs(args, sources)]
    with guard_file(args.out, [args.truth], inputs, args.overwrite, [".py"]):
        from ..apis.tuning import tune

        tuning = tune(tracker_from(args), sources, args.split, args.trials, args.hold_out, args.seed)
        print("\n".join(tuning.describe()))
        tuning.write(args.out)
    print(f"Use it with --tracker {args.out}")
