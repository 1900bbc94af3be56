"""Train a model."""

import argparse

from .runner_options import add_runner_options, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_options(parser)
    parser.add_argument(
        "--resume", action="store_true", help="carry on from the work folder's last checkpoint"
    )


def run(args: argparse.Namespace) -> None:
    from ..apis.running import leave_process_group, run_training

    run_training(config_from(args), args.resume, args.amp)
    leave_process_group()
