"""The options that ``eval`` and ``report`` share."""

import argparse
from pathlib import Path
from typing import Any

from ..formats.sequence import BENCHMARKS, SPLITS


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, metavar="GT", help="a sequence, a folder of them, or a JSON file")
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a folder of <sequence>.txt, or one file"
    )
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames to score")
    parser.add_argument(
        "--benchmark", choices=BENCHMARKS, help="whose distractor rules apply (by sequence name)"
    )


def scoring_from(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that ``score_folder`` and ``write_report`` take."""
    return {"split": args.split, "benchmark": args.benchmark}
