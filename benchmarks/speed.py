"""Speed and memory, each as a ratio between runs that take turns. Run it on an idle machine."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import timm
import torch
from mmdet.registry import MODELS
from mmengine.registry import init_default_scope
from mottrack_plugin.models.network import usable_device
from rival_trackers import add_environment_option, roboflow, use_environment
from support import median_seconds, print_header, print_row

from mottrack_plugin import Tracker
from mottrack_plugin.apis.frame_loop import frames_for
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import load_config
from mottrack_plugin.formats.sources import find_sources
from mottrack_plugin.formats.video import Video, writing_video
from mottrack_plugin.models.checkpoints import write_checkpoint
from mottrack_plugin.models.precision import computing_in
from mottrack_plugin.structures import Detections

Row = tuple[str, float, float]  # what is compared, the measured value, and what it is divided by
INPUT_SIZE, PEOPLE, FRAMES_IN_TURN = (1088, 608), 50, 4
# Linux's own figure, since getrusage would report the parent's peak too.
_REPORT_PEAK = (
    "from mottrack_plugin.cli import main; assert not main(); print(open('/proc/self/status').read())"
)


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


def large_model(args: argparse.Namespace, folder: Path) -> Iterator[Row]:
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


def starter_model(args: argparse.Namespace, folder: Path) -> Iterator[Row]:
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


def walkers(count: int) -> Iterator[np.ndarray]:
    """Detections of a crowd that paces up and down a 1920x1080 picture. A larger crowd is farther away."""
    random = np.random.default_rng(0)
    height = random.uniform(0.7, 1.3, count) * 200 * (50 / count) ** 0.4
    sizes, start = np.column_stack([0.4 * height, height]), random.uniform(0, 2, (count, 2))
    room, velocity = (1920, 1080) - sizes, random.normal(0, 0.012, (count, 2)) * height[:, None]
    for frame in range(2**62):
        corners = room * np.abs((start + frame * velocity / room) % 2 - 1)
        boxes = np.hstack([corners, corners + sizes]) + random.normal(0, 0.01, (count, 4)) * height[:, None]
        yield np.column_stack([boxes, random.uniform(0.5, 1, count)])[random.random(count) > 0.05]


def crowds(args: argparse.Namespace, folder: Path) -> Iterator[Row]:
    use_environment(args.rivals)

    def times(count: int) -> dict[str, float]:
        ours, theirs = Tracker(tracker="motion"), roboflow("ByteTrackTracker", 30)
        frames = list(islice(walkers(count), 301))
        own_frames = iter(frames)
        their_frames = iter([replace(Detections.of_boxes(rows[:, :4]), scores=rows[:, 4]) for rows in frames])
        jobs = {
            "ours": lambda: ours.update(None, next(own_frames)),
            "theirs": lambda: theirs(next(their_frames), None),
        }
        return median_seconds(jobs, len(frames) - 1)

    for count in (50, 200, 1000):
        seconds = times(count)
        yield (
            f"roboflow ByteTrack / `motion`, {count} walkers, ms",
            1e3 * seconds["theirs"],
            1e3 * seconds["ours"],
        )


def data_share(args: argparse.Namespace, folder: Path) -> Iterator[Row]:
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


def memory(args: argparse.Namespace, folder: Path) -> Iterator[Row]:
    def peak(length: int) -> float:
        """In a process of its own, since a peak is never lowered."""
        clip = folder / f"{length}.mp4"
        with writing_video(clip, 30) as write:
            for image in islice(Video.open(args.video), length):
                write(image)
        command = [
            sys.executable,
            "-c",
            _REPORT_PEAK,
            "track",
            str(clip),
            "--out",
            str(folder / "out"),
            "--video",
        ]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return int(printed.partition("VmHWM:")[2].split()[0]) / 1024

    yield (
        f"Peak memory on {10 * args.short} / on {args.short} frames, MiB",
        peak(10 * args.short),
        peak(args.short),
    )


def main() -> None:
    parts = {each.__name__: each for each in (large_model, starter_model, crowds, data_share, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, required=True, help="MOT17-04 as a video file")
    parser.add_argument("--data-root", type=Path, required=True, help="MOT17 as downloaded")
    parser.add_argument("--device", help="such as cpu or cuda:0 (a GPU if there is one)")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--short", type=int, default=30, help="frames of the shorter video")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    add_environment_option(parser)
    args = parser.parse_args()
    init_default_scope("mmdet")
    print_header("Measured", "Against", "Ratio")
    with TemporaryDirectory() as folder:
        for name in args.only:
            for title, measured, against in parts[name](args, Path(folder)):
                print_row(title, f"{measured:.4g}", f"{against:.4g}", f"{measured / against:.3f}")


if __name__ == "__main__":
    main()
