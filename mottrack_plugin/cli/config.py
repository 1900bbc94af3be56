"""Write a standalone copy of a config, to edit."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..formats.atomic import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a shipped config's name, or a config file")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new .py file")


def run(args: argparse.Namespace) -> None:
    from ..config_files import load_config

    cfg = load_config(args.name)
    if args.out.suffix != ".py":
        raise InputError(f"{args.out}: the copy's name must end in .py")
    if args.out.exists():
        raise InputError(f"{args.out}: exists already, and may hold your edits; choose another name")
    with replacing(args.out) as partial:
        partial.write_text(cfg.pretty_text, encoding="utf-8")
    print(args.out)
