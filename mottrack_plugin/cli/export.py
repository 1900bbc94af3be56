"""Write a RelationTrack's detector and embeddings as ONNX, for `mottrack track --checkpoint`."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a shipped config's name")
    parser.add_argument("checkpoint", help="its weights, or the name of starter weights")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="such as model.onnx")


def run(args: argparse.Namespace) -> None:
    from ..config_files import load_config
    from ..models.onnx_network import export_onnx

    export_onnx(load_config(args.config), args.checkpoint, args.out)
    print(args.out)
