"""Track and score a config's test data with a checkpoint."""

import argparse
from pathlib import Path

from .runner_options import add_runner_options, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_options(parser)
    parser.add_argument("checkpoint", type=Path, help="the weights to test")


def run(args: argparse.Namespace) -> None:
    from ..apis.running import leave_process_group, run_test

    run_test(config_from(args), args.checkpoint, args.amp)
    leave_process_group()
