"""Reduce a training checkpoint to the fp16 tensors that tracking needs."""

import argparse
from pathlib import Path

from mottrack_plugin.cli.output_options import add_overwrite_option
from mottrack_plugin.errors import InputError
from mottrack_plugin.formats.outputs import guard_file
from mottrack_plugin.models.checkpoints import inference_weights, read_checkpoint, write_checkpoint

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("out", type=Path)
    add_overwrite_option(parser)
    args = parser.parse_args()
    try:
        with guard_file(args.out, [args.checkpoint], [], args.overwrite):
            weights = inference_weights(read_checkpoint(args.checkpoint)["state_dict"])
            write_checkpoint({"state_dict": weights}, args.out)
    except InputError as error:
        parser.error(str(error))
