"""Small inputs that several test files build."""

import json
import os
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import cv2
import numpy as np
import torch

from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.cli import main
from mottrack_plugin.formats.images import list_images, read_image
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.pipeline import Pipeline
from mottrack_plugin.structures import Detections

REPOSITORY = Path(__file__).parents[1]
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


def detections(*boxes, scores=0.9, labels=0, appearance=0, **others):
    """``appearance`` picks one of eight orthogonal embeddings for each box."""
    count = len(boxes)
    return Detections.of(
        np.array(boxes, dtype=float).reshape(-1, 4),
        np.broadcast_to(scores, count).astype(float),
        np.broadcast_to(labels, count).astype(np.int64),
        features={"embedding": np.eye(8)[np.broadcast_to(appearance, count).astype(int)]},
        **others,
    )


class BareTracker(Pipeline):
    """A tracker of one type that takes ``Detections``, and so needs no detector for their embeddings."""

    def __init__(self, kind, **settings):
        super().__init__({"type": kind, **settings})

    def update(self, found, image=None):
        return self.tracker.update(self.prepare(found, image))

    def flush(self):
        return self.tracker.flush()


def ids_over(tracker, frames):
    return [tracker.update(each).ids.tolist() for each in frames]


def texture(seed, size=(900, 400)):
    noise = np.random.default_rng(seed).integers(0, 255, (size[1] // 8, size[0] // 8, 3), dtype=np.uint8)
    return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)


def walking(frame):
    """The rows of two walkers who approach each other."""
    return [[*person(3 * frame), 0.9], [*person(500 - 3 * frame), 0.8]]


def painted(frame):
    """An image of those walkers, and their rows."""
    image, rows = np.full((240, 640, 3), 110, np.uint8), walking(frame)
    for (left, *_), shirt in zip(rows, [(40, 40, 200), (235, 235, 235)], strict=True):
        image[115:160, left + 4 : left + 36], image[160:198, left + 9 : left + 31] = shirt, 30
    return image, rows


def summary(tracks):
    columns = (tracks.ids, tracks.boxes, tracks.scores, tracks.detection_index, tracks.ended.ids)
    return tracks.frame, *(each.tolist() for each in columns)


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


def mottrack(*arguments):
    return main([str(each) for each in arguments])


def run_program(folder, *command, status=0, **variables):
    """Runs in ``folder``, on one thread, with this environment's programs first on the path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"} | variables
    done = subprocess.run(
        [*map(str, command)], cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout + done.stderr


def write_cvat_export(folder, scene, length=12):
    """A scene as CVAT would export it, with odd walkers as cats and even ones as dogs."""
    (folder / "img1").mkdir(parents=True)
    (folder / "gt").mkdir()
    for index, path in enumerate(list_images(scene / "img1")[:length]):
        cv2.imencode(".png", read_image(path))[1].tofile(folder / "img1" / f"frame_{index:06d}.PNG")
    rows = read_sequence(scene).read_ground_truth().between(1, length)
    lines = [
        f"{frame},{track},{x1},{y1},{x2 - x1},{y2 - y1},1,{2 - track % 2},1.0\r\n"
        for frame, track, (x1, y1, x2, y2) in zip(rows.frames, rows.ids, rows.boxes, strict=True)
    ]
    (folder / "gt/gt.txt").write_bytes("".join(lines).encode())
    (folder / "gt/labels.txt").write_bytes(b"cat\r\ndog")
    return folder


def write_coco_video(path, sequence, names=("pedestrian",), length=None):
    """One sequence in mmdet's format, with file names that start in the folder above it."""
    sequence = read_sequence(sequence)
    frames, rows = list(sequence.images.items())[:length], sequence.read_ground_truth()
    height, width = read_image(frames[0][1]).shape[:2]
    rows = rows.between(1, len(frames))
    images = [
        dict(
            id=n,
            video_id=7,
            frame_id=n - 1,
            width=width,
            height=height,
            file_name=f"{sequence.name}/img1/{each.name}",
        )
        for n, each in frames
    ]
    columns = (rows.frames, rows.ids, rows.boxes, rows.classes, rows.scores)
    annotations = [
        dict(id=n, image_id=frame, instance_id=track, bbox=[x1, y1, x2 - x1, y2 - y1], category_id=kind)
        | dict(area=(x2 - x1) * (y2 - y1), iscrowd=False, visibility=1.0, mot_conf=flag)
        for n, (frame, track, (x1, y1, x2, y2), kind, flag) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        )
    ]
    content = dict(
        videos=[dict(id=7, name=sequence.name, fps=sequence.frame_rate)],
        categories=[dict(id=n, name=name) for n, name in enumerate(names, 1)],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | dict(images=images, annotations=annotations)))
    return path
