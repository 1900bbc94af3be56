"""Other libraries' trackers with their defaults, behind one interface."""

import argparse
import logging
import os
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
from mottrack_plugin.structures.detections import EMBEDDING

# boxmot and Ultralytics are AGPL. They are only ever run here, and are no dependencies of the package.
REQUIREMENTS = ("trackers==2.6.1", "boxmot==25.0.0", "ultralytics==8.4.190")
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


def boxmot(name: str, use_embeddings: bool, **options: Any) -> Update:
    from boxmot import structures
    from boxmot.trackers import TrackerSpec, create_tracker

    logging.getLogger("boxmot").setLevel(logging.ERROR)
    # Only the factory applies the library's tuned defaults.
    options["use_embeddings"] = use_embeddings
    tracker = create_tracker(TrackerSpec(name, options=tuple(sorted(options.items()))))

    def update(found: Detections, image: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        boxes, scores = (torch.tensor(each, dtype=torch.float32) for each in (found.boxes, found.scores))
        embeddings = torch.from_numpy(found.features[EMBEDDING]) if use_embeddings else None
        given = structures.Detections(
            structures.Boxes(boxes), scores, torch.from_numpy(found.labels), "frame", embeddings=embeddings
        )
        tracks = tracker.update(given, image)
        return tracks.track_ids.numpy(), tracks.geometry.values.numpy()

    return update


def tracktrack(use_embeddings: bool) -> Update:
    os.environ["YOLO_OFFLINE"] = "1"
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers.track import TRACKER_MAP
    from ultralytics.utils import YAML, IterableSimpleNamespace
    from ultralytics.utils.checks import check_yaml

    settings = YAML.load(check_yaml("tracktrack.yaml")) | {"with_reid": use_embeddings}
    tracker = TRACKER_MAP["tracktrack"](IterableSimpleNamespace(**settings))

    def update(found: Detections, image: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        boxes = Boxes(np.column_stack([found.boxes, found.scores, found.labels]), found.image_size)
        tracks = tracker.update(boxes, image, feats=found.features.get(EMBEDDING)).reshape(-1, 8)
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
    """Fresh trackers for one video. With frames, those that can compensate the camera's motion do, and
    those that can use appearance run both without and with it."""
    rivals = {
        "roboflow BoT-SORT": roboflow("BoTSORTTracker", frame_rate, enable_cmc=with_frames),
        "roboflow C-BIoU": roboflow("CBIoUTracker", frame_rate),
        "roboflow ByteTrack": roboflow("ByteTrackTracker", frame_rate),
        "mmdet ByteTracker": mmdet_bytetrack(),
    }
    for use, note in [(False, ""), (True, " with our embeddings")][: 1 + with_frames]:
        rivals |= {
            f"boxmot OccluBoost{note}": boxmot("occluboost", use, use_cmc=with_frames),
            f"boxmot BoT-SORT{note}": boxmot(
                "botsort", use, use_cmc=with_frames, frame_rate=round(frame_rate)
            ),
            f"Ultralytics TrackTrack{note}": tracktrack(use),
        }
    return rivals
