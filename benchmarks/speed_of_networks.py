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
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import MOT17_STARTER_MODEL, load_config
from mottrack_plugin.formats.video import Video, writing_video
from mottrack_plugin.models.checkpoints import write_checkpoint
from mottrack_plugin.models.precision import usable_device
from mottrack_plugin.perception import OpticalFlowCamera
from mottrack_plugin.visualization.overlay import Overlay

INPUT_SIZE, PEOPLE, FRAMES_IN_TURN = (1088, 608), 50, 4


def bare_trunk(name: str, device: torch.device) -> Callable[[], object]:
    trunk = timm.create_model(name, features_only=True).eval()
    trunk = trunk.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    image = torch.rand(1, 3, *INPUT_SIZE[::-1], device=device).contiguous(memory_format=torch.channels_last)

    @torch.inference_mode()
    def run() -> object:
        # Reading a value waits for a GPU.
        return trunk(image)[-1].flatten()[0].item()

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
    seconds = median_seconds(jobs | {"trunk": bare_trunk("dla34", usable_device(args.device))}, args.rounds)
    yield "DLA-34 RelationTrack / bare fp32 trunk, s", seconds["RelationTrack"], seconds["trunk"]
    yield "The same with `--precision fp32`", seconds["fp32"], seconds["trunk"]
    yield "RelationTrack / our FairMOT, s", seconds["RelationTrack"], seconds["FairMOT"]


def default_model(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    """Frame in to tracks out. The first of these was the default of release 0.1.0."""
    trackers = {
        "old": Tracker(MOT17_STARTER_MODEL, tracker="fusion", device=args.device),
        "the default": Tracker(device=args.device),
        "the default in fp32": Tracker(device=args.device, precision="fp32"),
    }

    def job(tracker: Tracker) -> Callable[[], object]:
        frames = iter(Video.open(args.video))
        images = iter(list(islice(frames, FRAMES_IN_TURN * (args.rounds + 1))))
        return lambda: [tracker.update(image) for image in islice(images, FRAMES_IN_TURN)]

    seconds = median_seconds({name: job(each) for name, each in trackers.items()}, args.rounds)
    milliseconds = {name: 1e3 * each / FRAMES_IN_TURN for name, each in seconds.items()}
    old = milliseconds.pop("old")
    for name, each in milliseconds.items():
        yield f"`{MOT17_STARTER_MODEL}` with `fusion` / {name}, ms", old, each


def detect_every(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    """From the video file to the tracks, with the default model."""
    tracker, count = Tracker(device=args.device), 3 * args.short
    jobs = {
        str(stride): partial(
            lambda n: [*islice(tracker.stream(args.video, detect_every=n), count)][-1], stride
        )
        for stride in (1, 3)
    }
    seconds = median_seconds(jobs, args.rounds)
    yield "Detecting on every frame / every third, ms", 1e3 * seconds["1"] / count, 1e3 * seconds["3"] / count


def frame_steps(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    """The steps of ``mottrack track --video``, in turn. The command overlaps decoding and encoding."""
    tracker, overlay, frames = Tracker(device=args.device), Overlay(), iter(Video.open(args.video))
    detector: Any = tracker.detector.get()
    camera = OpticalFlowCamera()
    now: dict[str, Any] = {}
    pipeline = tracker.pipeline.with_settings({})
    pipeline.camera = None

    def track() -> None:
        now["found"].image_size = now["image"].shape[1::-1]
        found = pipeline.prepare(now["found"], now["image"], detector.fingerprint)
        now["tracks"] = pipeline.tracker.update(found)

    with writing_video(folder / "overlay.mp4", 30) as write:
        jobs = {
            "Decoding": lambda: now.update(image=next(frames)),
            "Resizing": lambda: detector.preprocess.unpacked(now["image"]),
            "The network": lambda: now.update(found=detector.detect(now["image"])),
            "The camera's motion": lambda: camera(now["image"], now["found"]),
            "Appearance and association": track,
            "Drawing the overlay": lambda: now.update(drawn=overlay.draw(now["image"], now["tracks"])),
            "Encoding it": lambda: write(now["drawn"]),
        }
        seconds = median_seconds(jobs, FRAMES_IN_TURN * args.rounds)
    seconds["The network"] -= seconds["Resizing"]
    for name, each in seconds.items():
        yield f"{name} / all steps, ms", 1e3 * each, 1e3 * sum(seconds.values())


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
