"""Count a dataset, list its problems, and draw its labels on a few frames."""

import argparse
import os
from pathlib import Path
from tempfile import mkdtemp

from ..errors import InputError

_SHEET = Path("work_dirs/inspect.jpg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a sequence, a dataset, or a COCO-video JSON")
    parser.add_argument("--out", type=Path, metavar="FILE", help=f"the sheet of frames ({_SHEET})")


def run(args: argparse.Namespace) -> None:
    from ..apis.inspection import inspect_data
    from ..visualization.sheet import write_sheet

    found = inspect_data(args.data)
    print("\n".join(found.counts))
    if found.doubts:
        print("\n  ".join(["Worth a look:", *found.doubts]))
    if found.tiles:
        sheet = args.out or _default_sheet(args.data)
        write_sheet(found.tiles, sheet)
        print(f"Check that the boxes sit on their objects: {sheet}")
    if found.errors:
        raise InputError("\n  ".join([f"{args.data} cannot be used as it is:", *found.errors]))
    if not found.doubts:
        print("No problems found.")


def _default_sheet(data: Path) -> Path:
    """Never inside the dataset, even when the command runs from there."""
    is_free = os.access(".", os.W_OK) and not Path.cwd().resolve().is_relative_to(data.resolve())
    return _SHEET if is_free else Path(mkdtemp()) / _SHEET.name
