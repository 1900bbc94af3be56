"""Score result files with the official HOTA, CLEAR and identity metrics."""

import argparse
import json
from pathlib import Path

from ..evaluation.table import format_scores
from ..formats.atomic import replacing
from .scoring_options import add_scoring_options, scoring_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_options(parser)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write all scores here")


def run(args: argparse.Namespace) -> None:
    from ..evaluation.files import score_folder

    summary = score_folder(args.truth, args.results, **scoring_from(args))
    print(format_scores(summary))
    if summary["missing"]:
        print(f"Not scored, for lack of results: {', '.join(summary['missing'])}")
    if args.json is not None:
        with replacing(args.json) as partial:
            partial.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
