"""Write one HTML page with the scores, each identity's timeline, and every identity switch."""

import argparse
from pathlib import Path

from ..evaluation.table import format_scores
from ..formats.outputs import guard_file
from .output_options import add_overwrite_option, scoring_inputs
from .scoring_options import add_scoring_options, scoring_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_options(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the page, such as report.html"
    )
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    origin = [args.truth, *args.results]
    with guard_file(args.out, origin, scoring_inputs(args), args.overwrite, [".html", ".htm"]):
        from ..apis.report import write_report

        print(format_scores(write_report(args.truth, args.results[0], args.out, **scoring_from(args))))
    print(f"Report: {args.out}")
