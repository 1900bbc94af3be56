"""Small inputs that several test files build."""

from uuid import uuid4

import cv2
import numpy as np
import torch

from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.association.records import Detections

NO_VALIDATION = {"val_cfg": None, "val_dataloader": None, "val_evaluator": None}


def write_sequence(folder, gt=None, length=3, size=(64, 48), images=True, detections=None, frame_rate=30):
    (folder / "img1").mkdir(parents=True)
    (folder / "seqinfo.ini").write_text(
        f"[Sequence]\nname={folder.name}\nimDir=img1\nframeRate={frame_rate}\nseqLength={length}\n"
        f"imWidth={size[0]}\nimHeight={size[1]}\nimExt=.jpg\n"
    )
    for frame in range(1, length + 1 if images else 0):
        cv2.imwrite(str(folder / "img1" / f"{frame:06d}.jpg"), np.zeros((size[1], size[0], 3), np.uint8))
    for kind, rows in (("gt", gt), ("det", detections)):
        if rows is not None:
            write_rows(folder / kind / f"{kind}.txt", rows)
    return folder


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{row}\n" for row in rows))
    return path


def person(x, y=100.0):
    return [x, y, x + 40, y + 100]


def detections(*boxes, scores=0.9, labels=0, looks=0):
    """``looks`` picks one of eight orthogonal embeddings for each box."""
    count = len(boxes)
    return Detections(
        np.array(boxes, dtype=float).reshape(-1, 4),
        np.broadcast_to(scores, count).astype(float),
        np.broadcast_to(labels, count).astype(np.int64),
        np.eye(8)[np.broadcast_to(looks, count).astype(int)],
    )


def randomize(module, std=0.3):
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.normal_(0, std)
    return module


def train_tiny(scenes, work_dir, steps, options=None, resume=False):
    settings = {
        **NO_VALIDATION,
        # Runs that start in the same second would otherwise share one logger.
        "experiment_name": uuid4().hex,
        "train_cfg.max_iters": steps,
        "train_dataloader.batch_size": 2,
        "param_scheduler": [dict(type="CosineAnnealingLR", by_epoch=False)],
        **(options or {}),
    }
    return run_training(prepare_config("relationtrack_demo", work_dir, scenes, settings), resume=resume)
