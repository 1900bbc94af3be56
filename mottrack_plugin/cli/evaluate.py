"""Score result files with the official HOTA, CLEAR and identity metrics."""

import argparse
import json
from pathlib import Path

from ..evaluation.table import format_scores
from ..formats.atomic import replacing
from ..formats.sequence import BENCHMARKS, SPLITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, metavar="GT", help="a sequence, or a folder of sequences")
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a folder of <sequence>.txt, or one file"
    )
    parser.add_argument("--split", choices=SPLITS, default="all", help="the frames to score")
    parser.add_argument(
        "--benchmark", choices=BENCHMARKS, help="whose distractor rules apply (by sequence name)"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write all scores here")


def run(args: argparse.Namespace) -> None:
    from ..evaluation.files import score_folder

    summary = score_folder(args.truth, args.results, args.split, args.benchmark)
    print(format_scores(summary))
    if summary["missing"]:
        print(f"Not scored, for lack of results: {', '.join(summary['missing'])}")
    if args.json is not None:
        with replacing(args.json) as partial:
            partial.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
