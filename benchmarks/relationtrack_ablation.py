"""What GCD and GTE are worth: each variant trains with the same seeds, and is compared seed by seed.

Beside HOTA, it measures the embeddings alone: how well a true box retrieves the same person across a gap.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import DictAction
from sklearn.metrics import average_precision_score
from support import paired_difference, print_header, print_row

from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.formats.finding import select_sequences
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.sequence import PEDESTRIAN, Sequence
from mottrack_plugin.perception.detectors import Detector, load_detector

CONFIG = "relationtrack_r18_mot17"
# The paper leaves GCD's width open. Its last layer starts at zero, so a short run may leave it too small.
BOLD_GCD = {
    "model.detector.neck.1.ratio": 1.0,
    "optim_wrapper.paramwise_cfg.custom_keys": {"detector.neck.1": {"lr_mult": 5}},
}
# Whether each has GCD and GTE, and its further options.
VARIANTS: dict[str, tuple[bool, bool, dict[str, Any]]] = {
    "Neither": (False, False, {}),
    "GCD": (True, False, {}),
    "GTE": (False, True, {}),
    "Both": (True, True, {}),
    "Bold GCD": (True, False, BOLD_GCD),
}
MEASURES = ("Retrieval mAP", "Retrieval top-1", "HOTA", "DetA", "AssA")
# Half of the recipe's sizes, so that a CPU can train fifteen models.
TEST_SIZE, CROP_SIZE = (544, 304), (192, 192)
SAMPLE_SECONDS, GAP_SECONDS, MIN_VISIBILITY = 1 / 3, 1.0, 0.5


def retrievals(detector: Detector, sequence: Sequence) -> list[tuple[float, bool]]:
    """For each true box, the average precision and the first hit among the video's boxes a gap away."""
    truth = sequence.read_ground_truth()
    truth = truth[(truth.classes == PEDESTRIAN) & (truth.scores != 0) & (truth.visibility >= MIN_VISIBILITY)]
    images = list(sequence.images_in("val-half").items())[:: round(SAMPLE_SECONDS * sequence.frame_rate)]
    truth = truth[np.isin(truth.frames, [number for number, _ in images])]
    parts: list[Any] = [
        detector.embed(read_image(path), truth.at(n).boxes) for n, path in images if len(truth.at(n))
    ]
    embeddings, results = np.vstack(parts), []
    for embedding, identity, frame in zip(embeddings, truth.ids, truth.frames, strict=True):
        is_far = np.abs(truth.frames - frame) >= GAP_SECONDS * sequence.frame_rate
        similarity, is_same = embeddings[is_far] @ embedding, truth.ids[is_far] == identity
        if is_same.any():
            results.append((average_precision_score(is_same, similarity), is_same[similarity.argmax()]))
    return results


def measure(args: argparse.Namespace, name: str, seed: int) -> list[float]:
    """Trains one model, unless its figures are in the work folder already."""
    folder = args.work_dir / f"{name}-{seed}"
    if not (stored := folder / "measures.json").exists():
        options = {
            "model.reid_head.with_gte": VARIANTS[name][1],
            "randomness.seed": seed,
            "experiment_name": folder.name,
            "log_level": "WARNING",
            "train_cfg.max_iters": args.iterations,
            "train_cfg.val_interval": args.iterations,
            "val_dataloader.dataset.max_frames": args.frames,
        }
        cfg = prepare_config(
            CONFIG, folder, args.data_root, options | VARIANTS[name][2] | (args.cfg_options or {})
        )
        cfg.model.detector.neck = cfg.model.detector.neck[: 2 if VARIANTS[name][0] else 1]
        cfg.train_dataloader.dataset.pipeline[2].update(size=CROP_SIZE, test_size=TEST_SIZE)
        for loader in (cfg.val_dataloader, cfg.test_dataloader):
            loader.dataset.pipeline[0].transforms[1].scale = TEST_SIZE
        hub = run_training(cfg).message_hub
        detector = load_detector(cfg, folder / f"iter_{args.iterations}.pth", None, None)
        sequences = select_sequences(args.data_root / "train", None)
        found = [pair for each in sequences for pair in retrievals(detector, each)]
        tracking = [float(hub.get_scalar(f"val/{each}").current()) for each in MEASURES[2:]]
        stored.write_text(json.dumps([*(100 * np.mean(found, axis=0)).tolist(), *tracking]))
    return json.loads(stored.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, required=True, help="MOT17 as downloaded")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/relationtrack_ablation"))
    parser.add_argument("--iterations", type=int, default=600)
    parser.add_argument("--frames", type=int, default=100, help="of each val-half, for HOTA")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="models to train at once")
    parser.add_argument("--cfg-options", nargs="+", action=DictAction, metavar="K=V")
    args = parser.parse_args()
    with ProcessPoolExecutor(args.jobs, get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = {
            name: [pool.submit(measure, args, name, seed) for seed in range(args.seeds)] for name in VARIANTS
        }
        scores = {name: np.array([each.result() for each in seeds]) for name, seeds in runs.items()}
    baseline = scores.pop("Neither")
    print_header(*MEASURES)
    print_row("Neither", *baseline.mean(axis=0).tolist())
    for name, rows in scores.items():
        print_row(name, *map(paired_difference, (rows - baseline).T))


if __name__ == "__main__":
    main()
