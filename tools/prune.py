"""Prune a RelationTrack's ResNet to the narrower blocks of another config, as a start for training it."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.registry import DATASETS, MODELS
from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from mmengine.registry import init_default_scope

from mottrack_plugin.apis.running import prepare_config
from mottrack_plugin.cli.output_options import add_overwrite_option
from mottrack_plugin.config_files import MOT17_STARTER_MODEL, find_checkpoint, load_config, network_of
from mottrack_plugin.errors import InputError
from mottrack_plugin.formats.outputs import guard_file
from mottrack_plugin.models.checkpoints import load_weights, read_checkpoint, write_checkpoint
from mottrack_plugin.models.pruning import prune_trunk

BATCHES, BATCH_SIZE = 16, 8


def load_model(cfg: Config, checkpoint: Path, allow_partial: bool) -> Any:
    model = MODELS.build(network_of(cfg))
    load_weights(model, read_checkpoint(checkpoint)["state_dict"], checkpoint, allow_partial)
    return model.eval()


def prune(checkpoint: Path, cfg: Config) -> dict[str, torch.Tensor]:
    init_default_scope("mmdet")
    wide, narrow = (
        load_model(load_config(MOT17_STARTER_MODEL), checkpoint, False),
        load_model(cfg, checkpoint, True),
    )
    dataset = DATASETS.build(cfg.train_dataloader.dataset)
    np.random.seed(0)  # The augmentations draw from it too.
    chosen = np.random.randint(len(dataset), size=(BATCHES, BATCH_SIZE)).tolist()
    batches = (pseudo_collate([dataset[index] for index in indices]) for indices in chosen)
    images = [wide.data_preprocessor(each, training=True)["inputs"] for each in batches]
    prune_trunk(wide.detector.backbone.trunk, narrow.detector.backbone.trunk, images)
    return narrow.state_dict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="relationtrack_r18_mot17, or a checkpoint of that model")
    parser.add_argument("config", help="the narrower model, whose training images guide the pruning")
    parser.add_argument("--data-root", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    add_overwrite_option(parser)
    args = parser.parse_args()
    source = find_checkpoint(args.checkpoint)
    try:
        with guard_file(args.out, [source], [], args.overwrite):
            weights = prune(source, prepare_config(args.config, args.out.parent, args.data_root))
            write_checkpoint({"state_dict": weights}, args.out)
    except InputError as error:
        parser.error(str(error))
