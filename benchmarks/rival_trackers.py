"""Other libraries' trackers with their defaults, and without appearance, behind one interface."""

import argparse
import logging
import site
import subprocess
import sysconfig
import venv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.registry import DefaultScope
from mmengine.structures import InstanceData

from mottrack_plugin.config_files import load_config
from mottrack_plugin.structures import Detections

# boxmot is AGPL. It is only ever run here, and is no dependency of the package.
REQUIREMENTS = ("trackers==2.6.1", "boxmot==25.0.0")
_BYTETRACK = "mmdet::bytetrack/bytetrack_yolox_x_8xb4-80e_crowdhuman-mot17halftrain_test-mot17halfval.py"

# From a frame's detections and image to ids and boxes.
Update = Callable[[Detections, np.ndarray | None], tuple[np.ndarray, np.ndarray]]


def add_environment_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rivals", type=Path, default=Path("work_dirs/rivals"), help="their environment")


def use_environment(folder: Path) -> None:
    """Install the rivals there if need be, and append it to the path, so that one process times all."""
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", *REQUIREMENTS], check=True)
        (folder / "installed").touch()
    site.addsitedir(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))


def roboflow(name: str, frame_rate: float, **options: Any) -> Update:
    import supervision
    import trackers

    tracker = getattr(trackers, name)(frame_rate=frame_rate, **options)

    def update(found: Detections, image: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        boxes = supervision.Detections(found.boxes, confidence=found.scores, class_id=found.labels)
        tracks = tracker.update(boxes, image if options.get("enable_cmc") else None)
        tracks = tracks[tracks.tracker_id >= 0]
        return tracks.tracker_id, tracks.xyxy

    return update


def boxmot(name: str, **options: Any) -> Update:
    from boxmot.trackers import TrackerSpec, create_tracker

    logging.getLogger("boxmot").setLevel(logging.ERROR)
    # Only the factory applies the library's tuned defaults.
    tracker = create_tracker(
        TrackerSpec(name, options=tuple(sorted({"use_embeddings": False, **options}.items())))
    )

    def update(found: Detections, image: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        tracks = np.asarray(tracker.update(np.column_stack([found.boxes, found.scores, found.labels]), image))
        return tracks[:, 4].astype(np.int64), tracks[:, :4]

    return update


def mmdet_bytetrack() -> Update:
    with DefaultScope.overwrite_default_scope("mmdet"):
        tracker = MODELS.build(load_config(_BYTETRACK).model.tracker)
    frames = iter(range(2**62))

    def update(found: Detections, image: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        sample = DetDataSample(metainfo={"frame_id": next(frames)})
        boxes, scores = (torch.tensor(each, dtype=torch.float32) for each in (found.boxes, found.scores))
        sample.pred_instances = InstanceData(bboxes=boxes, scores=scores, labels=torch.tensor(found.labels))
        tracks = tracker.track(sample).numpy()
        return tracks.instances_id, tracks.bboxes

    return update


def start_rivals(frame_rate: float, with_frames: bool) -> dict[str, Update]:
    """Fresh trackers for one video. With frames, those that can compensate the camera's motion do."""
    return {
        "boxmot OccluBoost": boxmot("occluboost", use_cmc=with_frames),
        "boxmot BoT-SORT": boxmot("botsort", use_cmc=with_frames, frame_rate=round(frame_rate)),
        "roboflow BoT-SORT": roboflow("BoTSORTTracker", frame_rate, enable_cmc=with_frames),
        "roboflow ByteTrack": roboflow("ByteTrackTracker", frame_rate),
        "mmdet ByteTracker": mmdet_bytetrack(),
    }
