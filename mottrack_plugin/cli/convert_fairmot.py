"""Convert a FairMOT DLA-34 checkpoint for our configs."""

import argparse
from pathlib import Path

from ..formats.outputs import guard_file
from .output_options import add_overwrite_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="IN.pth")
    parser.add_argument("target", type=Path, metavar="OUT.pth")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    with guard_file(args.target, [args.source], [], args.overwrite):
        from ..apis.fairmot import convert_fairmot

        convert_fairmot(args.source, args.target)
    print(args.target)
