"""Count a dataset, list its problems, and draw its labels on a few frames."""

import argparse
import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp

from ..errors import InputError
from ..formats.inputs import dataset_files
from ..formats.outputs import OutputGuard, guard_file, numbered
from .output_options import add_overwrite_option

_SHEET = Path("work_dirs/inspect.jpg")
_MAX_DEFAULT_SHEETS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a sequence, a dataset, or a COCO-video JSON")
    parser.add_argument("--out", type=Path, metavar="FILE", help=f"the sheet of frames ({_SHEET})")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    guard = None if args.out is None else _guard(args.out, args)

    from ..apis.inspection import inspect_data
    from ..visualization.sheet import write_sheet

    found = inspect_data(args.data)
    print("\n".join(found.counts))
    if found.doubts:
        print("\n  ".join(["Worth a look:", *found.doubts]))
    if found.tiles:
        sheet, guard = _default_sheet(args) if guard is None else (args.out, guard)
        with guard:
            write_sheet(found.tiles, sheet)
        print(f"Check that the boxes sit on their objects: {sheet}")
    if found.errors:
        raise InputError("\n  ".join([f"{args.data} cannot be used as it is:", *found.errors]))
    if not found.doubts:
        print("No problems found.")


def _guard(sheet: Path, args: argparse.Namespace) -> OutputGuard:
    return guard_file(sheet, [args.data], dataset_files(args.data), args.overwrite, [".jpg", ".jpeg", ".png"])


def _default_sheet(args: argparse.Namespace) -> tuple[Path, OutputGuard]:
    """Never inside the dataset, even when the command runs from there, and never over another's sheet."""
    if os.access(".", os.W_OK) and not _SHEET.resolve().is_relative_to(args.data.resolve()):
        for sheet in islice(numbered(_SHEET), _MAX_DEFAULT_SHEETS):
            with suppress(InputError):
                return sheet, _guard(sheet, args)
    sheet = Path(mkdtemp()) / _SHEET.name
    return sheet, _guard(sheet, args)
