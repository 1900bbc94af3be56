"""The whole cycle on synthetic scenes: generate, train, track, score."""

from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..datasets.walkers import write_scene
from ..errors import require_range
from ..evaluation.files import score_folder
from ..formats.sources import find_sources
from .running import prepare_config, run_training
from .track_files import track_sources
from .tracker import Tracker

_CONFIG = "relationtrack_demo"
_SEEDS = {"train": range(10), "val": range(100, 101), "test": range(200, 203)}


def run_demo(out_dir: Path, iterations: int | None = None) -> tuple[dict[str, Any], Path]:
    """Returns the scores on the unseen scenes and the path of one's overlay video."""
    if iterations is not None:
        require_range("iterations", iterations, 1)
    scenes, results = out_dir / "scenes", out_dir / "results"
    plan = [(subset, seed) for subset, seeds in _SEEDS.items() for seed in seeds]
    for subset, seed in tqdm(plan, desc="drawing scenes", unit="scene"):
        write_scene(scenes / subset / f"walkers-{seed:03d}", seed)

    options = {} if iterations is None else {"train_cfg.max_iters": iterations}
    runner = run_training(prepare_config(_CONFIG, out_dir / "training", scenes, options))
    tracker = Tracker(_CONFIG, checkpoint=runner.message_hub.get_info("last_ckpt"))
    written = list(track_sources(tracker, find_sources(scenes / "test"), results, with_video=True))
    return score_folder(scenes / "test", results), next(path for path in written if path.suffix == ".mp4")
