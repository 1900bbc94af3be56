"""Train a tiny model on synthetic scenes, then track and score unseen ones."""

import argparse
from pathlib import Path

from ..evaluation.table import format_scores
from .output_options import add_overwrite_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("work_dirs/demo"), help="for scenes, logs and results"
    )
    parser.add_argument("--iterations", type=int, metavar="N", help="train for so long (800)")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..apis.demo import run_demo

    summary, video = run_demo(args.out, args.iterations, args.overwrite)
    print(f"\nScores on unseen synthetic scenes:\n{format_scores(summary)}\n\nOverlay video: {video}")
