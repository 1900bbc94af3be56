"""The networks' time for a frame, and how long training waits for its data."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timm
import torch
from mmdet.registry import MODELS
from support import Ratio, median_seconds

from mottrack_plugin import Tracker
from mottrack_plugin.apis.frame_loop import frames_for
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import load_config
from mottrack_plugin.formats.sources import find_sources
from mottrack_plugin.formats.video import Video
from mottrack_plugin.models.checkpoints import write_checkpoint
from mottrack_plugin.models.precision import computing_in, usable_device

INPUT_SIZE, PEOPLE, FRAMES_IN_TURN = (1088, 608), 50, 4


def bare_trunk(name: str, device: torch.device, precision: str, repeats: int = 1) -> Callable[[], object]:
    trunk = timm.create_model(name, features_only=True).eval()
    trunk = trunk.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    image = torch.rand(1, 3, *INPUT_SIZE[::-1], device=device).contiguous(memory_format=torch.channels_last)

    @torch.inference_mode()
    def run() -> object:
        with computing_in(precision, device):
            # Reading a value waits for a GPU.
            return [trunk(image)[-1].flatten()[0].item() for _ in range(repeats)]

    return run


def untrained_tracker(config: str, folder: Path, **options: Any) -> Tracker:
    """Random weights, with offsets that move, and a heatmap so high that a crowd's worth of peaks pass."""
    cfg = load_config(config)
    cfg.model.detector.test_cfg.max_per_img = PEOPLE
    weights = MODELS.build(cfg.model).state_dict()
    for key, value in weights.items():
        if "conv_offset_mask.bias" in key:
            value.normal_()
    weights["detector.bbox_head.heatmap.output.bias"].fill_(2)
    weights["detector.bbox_head.size.output.bias"].copy_(torch.tensor([4, 10, 4, 10]))
    cfg.dump(folder / f"{config}.py")
    write_checkpoint({"state_dict": weights}, folder / f"{config}.pth")
    return Tracker(folder / f"{config}.py", folder / f"{config}.pth", **options)


def large_model(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    frame = cv2.resize(next(iter(Video.open(args.video))), INPUT_SIZE)
    trackers = {
        "RelationTrack": untrained_tracker("relationtrack_mot17", folder, device=args.device),
        "fp32": untrained_tracker("relationtrack_mot17", folder, device=args.device, precision="fp32"),
        "FairMOT": untrained_tracker("fairmot_mot17", folder, device=args.device),
    }
    jobs = {name: partial(tracker.update, frame) for name, tracker in trackers.items()}
    seconds = median_seconds(
        jobs | {"trunk": bare_trunk("dla34", usable_device(args.device), "fp32")}, args.rounds
    )
    yield "DLA-34 RelationTrack / bare fp32 trunk, s", seconds["RelationTrack"], seconds["trunk"]
    yield "The same with `--precision fp32`", seconds["fp32"], seconds["trunk"]
    yield "RelationTrack / our FairMOT, s", seconds["RelationTrack"], seconds["FairMOT"]


def starter_model(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    def job(name: str) -> Callable[[], object]:
        tracker = Tracker(tracker=name, device=args.device)
        frames = frames_for(tracker, find_sources(args.video)[0], None, "all")[1]
        return lambda: [tracker.update(frame.image) for frame, _ in islice(frames, FRAMES_IN_TURN)]

    trunk = bare_trunk("resnet18", usable_device(args.device), "auto", FRAMES_IN_TURN)
    seconds = median_seconds(
        {"relationtrack": job("relationtrack"), "fusion": job("fusion"), "trunk": trunk}, args.rounds
    )
    for name in ("relationtrack", "fusion"):
        pair = (seconds[name] / FRAMES_IN_TURN, seconds["trunk"] / FRAMES_IN_TURN)
        yield f"Starter model with `{name}`, decoding included / its bare trunk, s", *pair


def data_share(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    options = dict.fromkeys(["val_cfg", "val_dataloader", "val_evaluator", "param_scheduler"]) | {
        "train_cfg.max_iters": 2 * args.rounds,
        "model.detector.backbone.pretrained": False,
        "log_level": "ERROR",
    }
    hub = run_training(prepare_config("relationtrack_r18_mot17", folder, args.data_root, options)).message_hub
    waiting, step = (
        float(np.median(hub.get_scalar(f"train/{name}").data[0])) for name in ("data_time", "time")
    )
    yield "Waiting for data / training step, R18 recipe, s", waiting, step
