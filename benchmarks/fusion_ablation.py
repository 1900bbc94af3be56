"""What each part of the default tracker is worth, and how it does on a kind of footage that it never saw."""

import argparse
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import ConfigDict
from support import add_data_options, load_clips, paired_difference, print_header, print_row

from mottrack_plugin.apis.replay import Clip, replay
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import tracker_config
from mottrack_plugin.formats.sources import PUBLIC
from mottrack_plugin.pipeline import PRESETS, Pipeline
from mottrack_plugin.tracking.part import ABOVE_ZERO

Sets = dict[str, list[Clip]]
Sources = list[ConfigDict]
_MOTION = PRESETS["MotionTracker"]
_SDP_VIDEOS = ["MOT17-09-SDP", "MOT17-11-SDP", "MOT17-13-SDP"]


def as_in_motion(*names: str) -> dict[str, Any]:
    return {name: _MOTION[name] for name in names}


# Each takes one decision from the trained network, and gives it to the rules of `motion`.
SETTINGS: dict[str, dict[str, Any]] = {
    "the Bilinear LSTM": dict(appearance=False),
    "learned matching": dict(
        cues=["LearnedCue", "PriorCue", "OverlapCue", "MotionCue", "ClassCue"], match_weight=0
    ),
    "learned births": dict(
        birth_threshold=ABOVE_ZERO,
        confirm_threshold=ABOVE_ZERO,
        confirm_hits=2,
        **as_in_motion("birth_score", "birth_iou", "confirm_seconds"),
    ),
    "the rule of evidence for births": dict(
        rules=[each for each in PRESETS["LearnedTracker"]["rules"] if each != "EvidenceRule"]
    ),
    "learned reporting": dict(extra_rules=["CoastingRule"], **as_in_motion("reporter", "detection_share")),
    "learned endings": dict(return_threshold=ABOVE_ZERO, **as_in_motion("max_lost_seconds", "hidden_weight")),
}


def real_only(sources: Sources) -> Sources:
    """Real detections, filmed as they were. No real embeddings exist for them, so those stay simulated."""
    stretches = dict(type="PickFrames", strides=(1,), drop_prob=0, speed=(1, 1), reverse_prob=0, cut_prob=0)
    pipeline = [stretches, dict(type="SimulateAppearance")]
    return [ConfigDict(each, pipeline=pipeline) for each in sources if "detections" in each]


def train(
    args: argparse.Namespace,
    name: str,
    seed: int,
    choose: Callable[[Sources], Sources] = list,
    pools: bool = True,
) -> dict[str, Any]:
    """The tracker's config. A finished run is not repeated, and an unfinished one is resumed."""
    weights = args.work_dir / f"{name}_{args.iterations}_{seed}" / "association.onnx"
    if not weights.exists():
        options = {
            "train_cfg.max_iters": args.iterations,
            "randomness.seed": seed,
            "model.association.pools": pools,
            "log_level": "ERROR",
        }
        cfg = prepare_config("fusion_association", weights.parent, args.training_root, options)
        dataset = cfg.train_dataloader.dataset
        dataset.sources = choose(dataset.sources)
        run_training(cfg, resume=True)
    return tracker_config("fusion") | {"association_weights": weights}


def load_sets(args: argparse.Namespace) -> Sets:
    """The crops' features take minutes, so they are kept in the work folder."""
    stored = args.work_dir / "mot17_clips.pkl"
    if not stored.exists():
        public = vars(args) | dict(detections=PUBLIC, videos=_SDP_VIDEOS)
        sets = {"A": load_clips(args, "fusion"), "E": load_clips(argparse.Namespace(**public), "fusion")}
        args.work_dir.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(pickle.dumps(sets))
    sets = pickle.loads(stored.read_bytes())
    for folder in sorted(args.domains.iterdir()):
        domain = dict(data_root=args.domains, subset=folder.name, videos=None, detections=PUBLIC, split="all")
        sets[folder.name] = load_clips(argparse.Namespace(**domain), "fusion")
    return sets


def hotas(config: dict[str, Any], sets: Sets) -> list[float]:
    """On each set, and then their mean."""
    pipeline = Pipeline(config)
    scores = [replay(pipeline, clips)["combined"]["HOTA"] for clips in sets.values()]
    return [*scores, float(np.mean(scores))]


def print_parts(args: argparse.Namespace, sets: Sets) -> None:
    seeds = range(args.seeds)
    whole = [train(args, "whole", seed) for seed in seeds]
    base = np.array([hotas(each, sets) for each in whole])
    print_header(*sets, "Mean")
    print_row("With everything", *base.mean(axis=0))

    def print_change(name: str, configs: list[dict[str, Any]]) -> None:
        changes = np.array([hotas(each, sets) for each in configs]) - base
        print_row(f"Without {name}", *map(paired_difference, changes.T))

    for name, changes in SETTINGS.items():
        print_change(name, [each | changes for each in whole])
    print_change("pooling", [train(args, "unpooled", seed, pools=False) for seed in seeds])
    print_change("simulation", [train(args, "real", seed, real_only) for seed in seeds])


def print_shipped(args: argparse.Namespace, sets: Sets) -> None:
    base = np.array(hotas(config := tracker_config("fusion"), sets))
    print_header(*sets, "Mean")
    for name, changes in SETTINGS.items():
        print_row(f"Without {name}", *(f"{each:+.2f}" for each in hotas(config | changes, sets) - base))


def print_left_out(args: argparse.Namespace, sets: Sets) -> None:
    print_header("HOTA on that domain")
    for name in sorted(each.name for each in args.domains.iterdir()):

        def others(sources: Sources, name: str = name) -> Sources:
            return [each for each in sources if each.get("folder") != name]

        config = train(args, f"without_{name}", 0, others)
        print_row(f"Trained without {name}", hotas(config, {name: sets[name]})[0])


def main() -> None:
    tables = {"parts": print_parts, "shipped": print_shipped, "left-out": print_left_out}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    add_data_options(parser)
    parser.add_argument("--training-root", type=Path, required=True, help="the data of fusion_association")
    parser.add_argument("--domains", type=Path, required=True, help="has a folder of sequences for each")
    parser.add_argument("--iterations", type=int, default=3000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/fusion_ablation"))
    args = parser.parse_args()
    tables[args.table](args, load_sets(args))


if __name__ == "__main__":
    main()
