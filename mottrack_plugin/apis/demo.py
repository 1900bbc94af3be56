"""The whole cycle on synthetic scenes: generate, train, track, score."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmengine.config import Config
from tqdm import tqdm

from ..datasets.walkers import write_scene
from ..errors import require_range
from ..evaluation.files import score_folder
from ..formats.atomic import replacing
from ..formats.outputs import OutputGuard
from ..formats.result_files import ResultFiles
from ..formats.sources import find_sources
from .running import prepare_config, run_training
from .track_files import Job, track_source
from .tracker import Tracker

_CONFIG = "relationtrack_demo"
_SEEDS = {"train": range(10), "val": range(100, 101), "test": range(200, 203)}
_LENGTH = 120


def run_demo(
    out_dir: Path, iterations: int | None = None, overwrite: bool = False
) -> tuple[dict[str, Any], Path]:
    """Returns the scores on the unseen scenes and the path of one's overlay video."""
    options = (
        {} if iterations is None else {"train_cfg.max_iters": require_range("iterations", iterations, 1)}
    )
    scenes, results = out_dir / "scenes", out_dir / "results"
    cfg = prepare_config(_CONFIG, out_dir / "training", scenes, options)
    plan = {
        scenes / subset / f"walkers-{seed:03d}": seed for subset, seeds in _SEEDS.items() for seed in seeds
    }
    unseen = [folder for folder in plan if folder.parent.name == "test"]
    outputs = [folder / name for folder in plan for name in _scene_files()]
    outputs += [results / f"{folder.name}{suffix}" for folder in unseen for suffix in (".txt", ".mp4")]
    with OutputGuard(dict.fromkeys([*outputs, *_checkpoints(cfg)], (_CONFIG,)), (), overwrite, out_dir):
        for folder, seed in tqdm(plan.items(), desc="drawing scenes", unit="scene"):
            _draw_scene(folder, seed)
        tracker = Tracker(_CONFIG, checkpoint=run_training(cfg).message_hub.get_info("last_ckpt"))
        sources = [each for folder in unseen for each in find_sources(folder)]
        job = Job(ResultFiles(results, with_video=True))
        written = [path for each in sources for path in track_source(tracker, each, job)]
    return score_folder(scenes / "test", results), next(path for path in written if path.suffix == ".mp4")


def _scene_files() -> list[str]:
    return ["seqinfo.ini", "gt/gt.txt", *(f"img1/{frame:06d}.jpg" for frame in range(1, _LENGTH + 1))]


def _draw_scene(folder: Path, seed: int) -> None:
    """Drawn elsewhere first, so that each file passes the guard on its way in."""
    with TemporaryDirectory() as temporary:
        draft = Path(temporary) / folder.name
        write_scene(draft, seed, _LENGTH)
        for name in _scene_files():
            with replacing(folder / name) as partial:
                shutil.copyfile(draft / name, partial)


def _checkpoints(cfg: Config) -> Iterator[Path]:
    last, interval = cfg.train_cfg.max_iters, cfg.default_hooks.checkpoint.interval
    yield Path(cfg.work_dir) / "last_checkpoint"
    yield from (Path(cfg.work_dir) / f"iter_{step}.pth" for step in (*range(interval, last, interval), last))
