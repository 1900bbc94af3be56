"""The options that ``eval`` and ``report`` share."""

import argparse
from pathlib import Path
from typing import Any

from ..formats.sequence import BENCHMARKS, SPLITS


def add_scoring_options(parser: argparse.ArgumentParser, results: int | str = 1) -> None:
    """``results`` says how many may be given, as argparse's ``nargs``."""
    parser.add_argument("truth", type=Path, metavar="GT", help="a sequence, a folder of them, or a JSON file")
    parser.add_argument(
        "results", type=Path, nargs=results, metavar="RESULTS", help="a folder of <sequence>.txt, or one file"
    )
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames to score")
    parser.add_argument(
        "--benchmark", choices=BENCHMARKS, help="whose classes and distractors apply (by sequence name)"
    )
    parser.add_argument(
        "--labelled-frames",
        "--labeled-frames",
        action="store_true",
        help="score only the frames on which GT has a row",
    )


def scoring_from(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that ``score_folder`` and ``write_report`` take."""
    return {"split": args.split, "benchmark": args.benchmark, "labelled_frames": args.labelled_frames}
