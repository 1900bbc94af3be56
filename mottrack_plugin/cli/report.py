"""Write one HTML page with the scores, each identity's timeline, and every identity switch."""

import argparse
from pathlib import Path

from ..evaluation.table import format_scores
from .scoring_options import add_scoring_options, scoring_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_options(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the page, such as report.html"
    )


def run(args: argparse.Namespace) -> None:
    from ..apis.report import write_report

    print(format_scores(write_report(args.truth, args.results, args.out, **scoring_from(args))))
    print(f"Report: {args.out}")
