"""Convert a FairMOT DLA-34 checkpoint for our configs."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="IN.pth")
    parser.add_argument("target", type=Path, metavar="OUT.pth")


def run(args: argparse.Namespace) -> None:
    from ..apis.fairmot import convert_fairmot

    convert_fairmot(args.source, args.target)
    print(args.target)
