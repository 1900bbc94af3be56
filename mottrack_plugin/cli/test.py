"""Track and score a config's test data with a checkpoint."""

import argparse
from pathlib import Path

from .runner_options import add_runner_options, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_options(parser)
    parser.add_argument("checkpoint", type=Path, help="the weights to test")
    parser.add_argument(
        "--show-dir", help="draw the tracks into this folder, by default inside the run's own"
    )
    parser.add_argument("--show", action="store_true", help="draw the tracks in a window")
    parser.add_argument(
        "--wait-time", type=float, default=2, metavar="S", help="for each frame of --show (2)"
    )


def run(args: argparse.Namespace) -> None:
    from ..apis.running import draw_tracks, leave_process_group, run_test

    cfg = config_from(args)
    if args.show or args.show_dir:
        draw_tracks(cfg, args.show_dir, args.show, args.wait_time)
    run_test(cfg, args.checkpoint, args.amp)
    leave_process_group()
