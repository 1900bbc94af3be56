"""Train a model."""

import argparse

from .runner_options import add_runner_options, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_options(parser)
    parser.add_argument(
        "--resume",
        nargs="?",
        const=True,
        default=False,
        metavar="CHECKPOINT",
        help="carry on from this checkpoint, or from the work folder's last",
    )
    parser.add_argument("--auto-scale-lr", action="store_true", help="for mmdet's configs; ours always do")


def run(args: argparse.Namespace) -> None:
    from ..apis.running import leave_process_group, run_training, scale_learning_rate

    cfg = config_from(args)
    if args.auto_scale_lr:
        scale_learning_rate(cfg)
    run_training(cfg, args.resume, args.amp)
    leave_process_group()
