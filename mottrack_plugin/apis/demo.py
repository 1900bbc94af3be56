"""The whole cycle on synthetic scenes: generate, train, track, score."""

from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..datasets.walkers import write_scene
from ..evaluation.files import score_folder
from ..formats.sources import find_sources
from .running import prepare_config, run_training
from .track_files import track_sources
from .tracker import Tracker

_CONFIG = "relationtrack_demo"
_SEEDS = {"train": range(10), "val": range(100, 101), "test": range(200, 203)}


def run_demo(out_dir: Path) -> tuple[dict[str, Any], Path]:
    """Returns the scores on the unseen scenes and the path of one's overlay video."""
    scenes, results = out_dir / "scenes", out_dir / "results"
    plan = [(subset, seed) for subset, seeds in _SEEDS.items() for seed in seeds]
    for subset, seed in tqdm(plan, desc="drawing scenes", unit="scene"):
        write_scene(scenes / subset / f"walkers-{seed:03d}", seed)

    runner = run_training(prepare_config(_CONFIG, work_dir=out_dir / "training", data_root=scenes))
    tracker = Tracker(_CONFIG, checkpoint=runner.message_hub.get_info("last_ckpt"))
    written = list(track_sources(tracker, find_sources(scenes / "test"), results, with_video=True))
    return score_folder(scenes / "test", results), next(path for path in written if path.suffix == ".mp4")
