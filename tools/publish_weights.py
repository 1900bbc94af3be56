"""Reduce a training checkpoint, or the mean of several, to the fp16 tensors that tracking needs."""

import argparse
from pathlib import Path

import torch

from mottrack_plugin.cli.output_options import add_overwrite_option
from mottrack_plugin.errors import InputError
from mottrack_plugin.formats.outputs import guard_file
from mottrack_plugin.models import AssociationNetwork, MendingNetwork
from mottrack_plugin.models.checkpoints import (
    inference_weights,
    load_weights,
    read_checkpoint,
    write_checkpoint,
)
from mottrack_plugin.perception.association_export import export_association, export_mending
from mottrack_plugin.perception.scorer_export import export_scorer
from mottrack_plugin.perception.scorer_runner import load_scorer

NETWORKS = {
    "association": (AssociationNetwork, export_association),
    "mending": (MendingNetwork, export_mending),
}


def mean_weights(paths: list[Path]) -> dict[str, torch.Tensor]:
    first, *others = (read_checkpoint(each)["state_dict"] for each in paths)
    return {
        key: sum((each[key] for each in others), value) / len(paths) if value.is_floating_point() else value
        for key, value in first.items()
    }


def publish(args: argparse.Namespace) -> None:
    with guard_file(args.out, args.checkpoints, [], args.overwrite):
        weights = inference_weights(mean_weights(args.checkpoints))
        write_checkpoint({"state_dict": weights}, args.out)
    path = args.out.with_suffix(".onnx")
    if args.scorer:
        with guard_file(path, args.checkpoints, [], args.overwrite):
            export_scorer(load_scorer("", args.scorer, args.out, "cpu", "fp32"), path)
    if args.network:
        kind, export = NETWORKS[args.network]
        model = torch.nn.ModuleDict({"association": kind()})
        load_weights(model, weights, args.out, allow_partial=False)
        with guard_file(path, args.checkpoints, [], args.overwrite):
            export(model["association"], path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", type=Path, nargs="+", help="of one run")
    parser.add_argument("out", type=Path)
    parser.add_argument("--network", choices=NETWORKS, help="which it is, to write it as ONNX too")
    parser.add_argument("--scorer", metavar="CONFIG", help="the same for a scorer on embeddings")
    add_overwrite_option(parser)
    try:
        publish(parser.parse_args())
    except InputError as error:
        parser.error(str(error))
