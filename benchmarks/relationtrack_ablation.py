"""Equal short runs of the R18 recipe at half size, with and without GCD and GTE."""

import argparse
import json
from pathlib import Path

from mmengine.config import Config
from support import print_header, print_row

from mottrack_plugin.apis.running import prepare_config, run_training

# GCD, GTE, seed
ROWS = {
    "Baseline": (False, False, 0),
    "+ GCD": (True, False, 0),
    "+ GTE": (False, True, 0),
    "Both": (True, True, 0),
    "Both, second seed": (True, True, 1),
}
SCORES = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW")
TEST_SIZE, CROP_SIZE = (544, 304), (192, 192)


def short_recipe(args: argparse.Namespace, with_gcd: bool, with_gte: bool, seed: int) -> Config:
    name = f"gcd{with_gcd:d}-gte{with_gte:d}-seed{seed}-{args.iterations}-{args.frames}"
    cfg = prepare_config("relationtrack_r18_mot17", args.work_dir / name, args.data_root)
    cfg.model.detector.neck = cfg.model.detector.neck[: 1 + with_gcd]
    cfg.model.reid_head.with_gte = with_gte
    # A short run leaves the peaks low.
    cfg.model.tracker.update(strong_score=0.5, birth_score=0.6)
    cfg.train_dataloader.dataset.pipeline[2].update(size=CROP_SIZE, test_size=TEST_SIZE)
    cfg.val_dataloader.dataset.pipeline[0].transforms[1].scale = TEST_SIZE
    cfg.val_dataloader.dataset.max_frames = args.frames
    cfg.train_cfg.update(max_iters=args.iterations, val_interval=args.iterations)
    cfg.param_scheduler[0].end = cfg.param_scheduler[1].begin = args.iterations // 20
    cfg.default_hooks.checkpoint.update(interval=200, max_keep_ckpts=1, save_best=None)
    cfg.randomness.seed = seed
    return cfg


def scores_of(cfg: Config) -> dict[str, float]:
    """Trains and validates, unless an earlier call has left its scores."""
    path = Path(cfg.work_dir) / "scores.json"
    if not path.exists():
        runner = run_training(cfg, resume=True)
        # A run that was stopped during its validation does not repeat it.
        if "val/HOTA" not in runner.message_hub.log_scalars:
            runner.val()
        scores = {name: float(runner.message_hub.get_scalar(f"val/{name}").current()) for name in SCORES}
        path.write_text(json.dumps(scores))
    return json.loads(path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, required=True, help="MOT17 as downloaded")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/relationtrack_ablation"))
    parser.add_argument("--iterations", type=int, default=600)
    parser.add_argument("--frames", type=int, default=150, help="scored from the start of each val-half")
    args = parser.parse_args()
    results = {name: scores_of(short_recipe(args, *row)) for name, row in ROWS.items()}
    print_header(*SCORES)
    for name, scores in results.items():
        print_row(name, *(scores[each] for each in SCORES[:-1]), round(scores["IDSW"]))


if __name__ == "__main__":
    main()
