"""Train the compact scorer without one video, and compare it there with the starter weights, which saw it."""

import argparse
from pathlib import Path

from pair_auc import GAPS, auc_by_gap, val_episodes
from support import SCORES, add_data_options, chosen_sources, headline, print_header, print_row, scorer_of

from mottrack_plugin import Tracker
from mottrack_plugin.apis.replay import record, replay
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.formats.finding import select_sequences, video_name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/blstm_held_out"))
    args = parser.parse_args()
    if not args.videos:
        parser.error("name the videos to hold out with --videos")

    everything = {video_name(each.name) for each in select_sequences(args.data_root / "train", None)}
    options = {
        "train_dataloader.dataset.videos": sorted(everything - set(map(video_name, args.videos))),
        "log_level": "ERROR",
        **dict.fromkeys(["val_cfg", "val_dataloader", "val_evaluator"]),
    }
    runner = run_training(prepare_config("blstm_mtp_r18_mot17", args.work_dir, args.data_root, options))
    trained = Tracker("blstm_mtp_r18_mot17", runner.message_hub.get_info("last_ckpt"), "blstm")
    episodes, rows = val_episodes(args.data_root, args.videos), {}
    for name, tracker in {"starter weights": Tracker(tracker="blstm"), "held out": trained}.items():
        scores = replay(
            tracker.pipeline, [record(tracker, each, args.split) for each in chosen_sources(args)]
        )
        rows[name] = headline(scores) + auc_by_gap(
            scorer_of(tracker).model, episodes, args.work_dir / "features"
        )
    print_header(*SCORES, *(f"AUC at {gap}" for gap in GAPS))
    for name, cells in rows.items():
        print_row(name, *cells)


if __name__ == "__main__":
    main()
