"""Score result files with the official HOTA, CLEAR and identity metrics, or compare several."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..evaluation.table import format_comparison, format_scores
from ..formats.atomic import replacing
from ..formats.outputs import guard_file
from .output_options import add_overwrite_option, scoring_inputs
from .scoring_options import add_scoring_options, scoring_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_options(parser, results="+")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write all scores here")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.json is None:
        _print_scores(args)
        return
    with guard_file(args.json, [args.truth, *args.results], scoring_inputs(args), args.overwrite):
        summary = _print_scores(args)
        with replacing(args.json) as partial:
            partial.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def _print_scores(args: argparse.Namespace) -> dict[str, Any]:
    from ..evaluation.files import score_folder

    summaries = {each: score_folder(args.truth, each, **scoring_from(args)) for each in args.results}
    if len(summaries) > 1:
        print(format_comparison(summaries))
        return {str(path): summary for path, summary in summaries.items()}
    (summary,) = summaries.values()
    print(format_scores(summary))
    if summary["missing"]:
        print(f"Not scored, for lack of results: {', '.join(summary['missing'])}")
    return summary
