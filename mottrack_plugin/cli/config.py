"""Write a standalone copy of a config, to edit."""

import argparse
from pathlib import Path

from ..formats.atomic import replacing
from ..formats.inputs import config_files
from ..formats.outputs import guard_file
from .output_options import add_overwrite_option, file_or_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a shipped config's name, or a config file")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new .py file")
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..config_files import load_config

    with guard_file(args.out, [file_or_name(args.name)], config_files(args.name), args.overwrite, [".py"]):
        text = load_config(args.name).pretty_text
        with replacing(args.out) as partial:
            partial.write_text(text, encoding="utf-8")
    print(args.out)
