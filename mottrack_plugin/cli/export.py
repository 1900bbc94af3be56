"""Write a RelationTrack's detector and embeddings as ONNX, for `mottrack track --checkpoint`."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..formats.inputs import config_files
from ..formats.outputs import guard_file
from .output_options import add_overwrite_option, file_or_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a shipped config's name")
    parser.add_argument("checkpoint", help="its weights, or the name of starter weights")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="such as model.onnx")
    parser.add_argument(
        "--precision", choices=["fp32", "int8"], default="fp32", help="int8 is faster on a CPU"
    )
    parser.add_argument(
        "--calibration", type=Path, metavar="SOURCE", help="footage for int8's ranges (simulated images)"
    )
    add_overwrite_option(parser)


def run(args: argparse.Namespace) -> None:
    from ..config_files import find_checkpoint, load_config

    if args.calibration is not None and args.precision != "int8":
        raise InputError("--calibration goes with --precision int8")
    origin = [file_or_name(args.config), file_or_name(args.checkpoint)]
    inputs = [*config_files(args.config), find_checkpoint(args.checkpoint), *filter(None, [args.calibration])]
    with guard_file(args.out, origin, inputs, args.overwrite, [".onnx"]):
        from ..perception.onnx_export import export_onnx

        export_onnx(load_config(args.config), args.checkpoint, args.out, args.precision, args.calibration)
    print(args.out)
