"""Train and score the pair scorer part by part. All rows share the starter weights' encoder and corrector."""

import argparse
from pathlib import Path
from typing import Any

from pair_auc import GAPS, auc_by_gap, val_episodes
from support import SCORES, add_data_options, headline, load_clips, print_header, print_row, scorer_of

from mottrack_plugin import Tracker
from mottrack_plugin.apis.replay import replay
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import load_config, starter_weights, tracker_of
from mottrack_plugin.models import PairScorer
from mottrack_plugin.models.checkpoints import read_checkpoint, write_checkpoint
from mottrack_plugin.pipeline import Pipeline

CONFIG = "blstm_mtp_r18_mot17"
SHARED_PARTS = ("scorer.encoder.", "scorer.embedding.", "scorer.corrector.")
SEEDS = (0, 1, 2)
EXTENSION: dict[str, Any] = {"extend_seconds": 0.2}
NO_POOLING = {"model.scorer.pooling": None}


def memory(kind: str) -> dict[str, Any]:
    return NO_POOLING | {"model.scorer.appearance": {"_delete_": True, "type": kind, "feature_channels": 64}}


APPEARANCE_ONLY = {
    "running-average cosine": memory("RunningAverageMemory"),
    # It starts at random, so it gets the full learning rate and four times the iterations.
    "plain LSTM": memory("PlainLSTMMemory")
    | {"train_cfg.stages.appearance": {"length": 2000, "rates": {"appearance": 1, "appearance_head": 1}}},
    **{f"Bilinear LSTM, seed {seed}": NO_POOLING | {"randomness.seed": seed} for seed in SEEDS},
    **{f"+ pooling, seed {seed}": {"randomness.seed": seed} for seed in SEEDS},
}


def train(
    args: argparse.Namespace, name: str, stages: tuple[str, ...], options: dict[str, Any]
) -> PairScorer:
    folder = args.work_dir / "".join(letter if letter.isalnum() else "_" for letter in name)
    common = {
        "load_from": str(args.work_dir / "shared.pth"),
        "experiment_name": folder.name,
        "log_level": "ERROR",
        "train_cfg.feature_dir": str(args.work_dir / "features"),
        "default_hooks.checkpoint.interval": -1,
        **dict.fromkeys(["val_cfg", "val_dataloader", "val_evaluator"]),
    }
    cfg = prepare_config(CONFIG, folder, args.data_root, common | options)
    cfg.train_cfg.stages = {stage: cfg.train_cfg.stages[stage] for stage in stages}
    cfg.train_cfg.max_iters = sum(stage.length for stage in cfg.train_cfg.stages.values())
    return run_training(cfg).model.scorer.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/blstm_ablation"))
    args = parser.parse_args()

    starter = read_checkpoint(starter_weights(load_config(CONFIG)))["state_dict"]
    shared = {key: value for key, value in starter.items() if key.startswith(SHARED_PARTS)}
    write_checkpoint({"state_dict": shared}, args.work_dir / "shared.pth")
    appearance = {
        name: train(args, name, ("appearance",), options) for name, options in APPEARANCE_ONLY.items()
    }
    all_stages = ("appearance", "motion", "joint")
    with_motion = train(args, "motion", all_stages, {"model.scorer.with_geometry": False})
    with_geometry = train(args, "geometry", all_stages, {})

    no_prior: dict[str, Any] = {"overlap_weight": 0}
    rows: dict[str, tuple[PairScorer, dict[str, Any]]] = {
        **{name: (scorer, no_prior | {"head": "appearance"}) for name, scorer in appearance.items()},
        "+ motion LSTM": (with_motion, no_prior),
        "+ geometry cues": (with_geometry, no_prior),
        "+ overlap prior": (with_geometry, {}),
        "+ extension": (with_geometry, EXTENSION | {"correct_boxes": False}),
        "+ corrector": (with_geometry, EXTENSION),
        "the paper's plain greedy tracker": (with_motion, tracker_of(load_config("blstm_mtp_mot17"))),
    }
    # No stage here trains the shared parts, so the starter scorer's embeddings serve every row.
    clips = load_clips(args)
    print_header(*SCORES)
    for name, (scorer, settings) in rows.items():
        pipeline = Pipeline({"type": "BilinearLSTMTracker", **settings, "scorer": scorer})
        print_row(name, *headline(replay(pipeline, clips)))

    episodes = val_episodes(args.data_root, args.videos)
    print("\nPair AUC of appearance alone, by frames since the track was last seen\n")
    print_header(*GAPS)
    starter_scorer = scorer_of(Tracker(tracker="blstm")).model
    for name, scorer in (appearance | {"starter weights": starter_scorer}).items():
        print_row(name, *auc_by_gap(scorer, episodes, args.work_dir / "features"))


if __name__ == "__main__":
    main()
