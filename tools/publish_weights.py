"""Reduce a training checkpoint to the fp16 tensors that tracking needs."""

import argparse
from pathlib import Path

from mottrack_plugin.models.checkpoints import inference_weights, read_checkpoint, write_checkpoint

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    write_checkpoint(
        {"state_dict": inference_weights(read_checkpoint(args.checkpoint)["state_dict"])}, args.out
    )
