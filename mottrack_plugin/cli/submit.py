"""Pack results for a leaderboard, or check a zip before you upload it."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..formats.inputs import box_files, dataset_files
from ..formats.outputs import guard_file
from ..formats.submission.checking import find_faults
from ..formats.submission.layouts import LAYOUTS, find_layout
from ..formats.submission.packing import pack_submission
from .output_options import add_overwrite_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs="*", metavar="RESULTS", help="folders of <sequence>.txt")
    parser.add_argument("--benchmark", choices=LAYOUTS, required=True)
    parser.add_argument("--data-root", type=Path, metavar="DIR", help="the dataset, for names and lengths")
    parser.add_argument("--public", action="store_true", help="for MOT17, insist on three runs of each video")
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--out", type=Path, metavar="ZIP", help="write this zip")
    job.add_argument("--check", type=Path, metavar="ZIP", help="list this zip's faults")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    if bool(args.results) == bool(args.check):
        raise InputError("give RESULTS with --out, or --check alone")
    layout = find_layout(args.benchmark, args.data_root)
    if not layout.lengths and args.check:
        print("Not checked without --data-root: whether a clip is missing, and each clip's last frame.")
    elif None in layout.lengths.values():
        print("Not checked without the whole dataset in --data-root: each sequence's last frame.")
    if args.out:
        inputs = [*map(box_files, args.results), *(dataset_files(args.data_root) if args.data_root else ())]
        origin = sorted({each.resolve() for each in args.results})
        with guard_file(args.out, origin, inputs, args.overwrite, [".zip"]):
            count = pack_submission(args.results, layout, args.out, args.public)
        print(f"{args.out}: {count} files, no faults")
    elif faults := find_faults(args.check, layout, args.public):
        raise InputError("\n  ".join([f"{args.check} has faults:", *faults]))
    else:
        print(f"{args.check}: no faults")
