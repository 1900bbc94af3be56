"""What each part of the default tracker is worth, also with each video left out in turn."""

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
from support import add_data_options, chosen_sources, load_clips, print_header, print_row

from mottrack_plugin.apis.replay import Clip, replay
from mottrack_plugin.config_files import tracker_config
from mottrack_plugin.evaluation.official import summarize
from mottrack_plugin.pipeline import Pipeline

WITHOUT: dict[str, dict[str, Any]] = {
    "the learned scorer": {"appearance_weight": 0},
    "camera compensation": {"compensate_camera": False},
    "reporting covered tracks": {"coast_seconds": 0},
    "evidence before birth": {"birth_evidence": 0},
    "the overlap limit on births": {"birth_iou": 1},
    "retention past 1 s": {"max_lost_seconds": 1},
    "returns by appearance alone": {"return_odds": 100},
    "adaptive noise": {"adaptation_rate": 0},
}


def without_weak_boxes(clip: Clip) -> Clip:
    frames = {number: found[found.scores >= 0.5] for number, found in clip.frames.items()}
    return replace(clip, frames=frames)


def hotas(summary: dict[str, Any]) -> np.ndarray:
    """On all videos, and then without each."""
    counts = summary["counts"]
    subsets = [
        {name: each for name, each in counts.items() if name != left_out} for left_out in (None, *counts)
    ]
    return np.array([summarize(each)["combined"]["HOTA"] for each in subsets])


def print_ablation(settings: dict[str, Any], clips: list[Clip]) -> None:
    whole = Pipeline(settings)
    rows = {name: (whole.with_settings(changes), clips) for name, changes in WITHOUT.items()}
    rows["boxes under 0.5"] = (whole, [*map(without_weak_boxes, clips)])
    full = replay(whole, clips)
    print_header("HOTA", "IDSW", "Change in HOTA", "The same with one video left out")
    print_row("With everything", full["combined"]["HOTA"], full["combined"]["IDSW"], "", "")
    for name, (pipeline, inputs) in rows.items():
        summary = replay(pipeline, inputs)
        change, *others = hotas(summary) - hotas(full)
        scores, spread = summary["combined"], f"{min(others):+.2f} to {max(others):+.2f}"
        print_row(f"Without {name}", scores["HOTA"], scores["IDSW"], f"{change:+.2f}", spread)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    parser.add_argument("--tracker", choices=["fusion", "motion"], default="fusion")
    args = parser.parse_args()
    if len(chosen_sources(args)) < 2:
        parser.error("leaving a video out takes at least two")
    print_ablation(tracker_config(args.tracker), load_clips(args, args.tracker))


if __name__ == "__main__":
    main()
