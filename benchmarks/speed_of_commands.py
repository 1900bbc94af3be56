"""Each command and the Python interface from a cold start, on a large input against a small one."""

import argparse
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from processes import COMMAND, measure_process
from speed_on_boxes import walkers
from support import Ratio, write_clip

from mottrack_plugin.formats.mot_text import writing_results

# A usual sequence has about 1,000 frames. A network would take too long on ten times as many.
PEOPLE, SMALL, LARGE, LARGE_VIDEO = 30, 30, 10_000, 300
# SportsMOT's layout takes sequences of any length.
NAME = "v_crowd"
ON_BOXES = {
    "`track --detections`, no frames": "track {data}/test --detections public --out {out}",
    "The same with `--offline`": "track {data}/test --detections public --offline --out {out}/offline",
    "`mend`": "mend {data}/test {out} --out {out}/mended",
    "`eval`": "eval {data}/test {out}",
    "`report`": "report {data}/test {out} --out {out}/report.html",
    "`tune --trials 3`": "tune {data}/test --detections public --trials 3 --out {out}/tuned.py",
    "`submit`": "submit {out} --benchmark SportsMOT --data-root {data} --out {out}/results.zip",
}
ON_VIDEO = {
    "`track`": "track {video} --out {out}",
    "`track --video`": "track {video} --video --out {out}/drawn",
    "`track --detections`, with frames": "track {video} --detections {out}/video.txt --out {out}/given",
    "`mend`, with frames": "mend {video} {out}/video.txt --out {out}/mended",
}
STREAM = """
import sys
from mottrack_plugin import Tracker
assert sum(len(tracks) for _, tracks in Tracker().stream(sys.argv[1]))
"""
UPDATE = """
import sys, numpy
from mottrack_plugin import Tracker, mend
tracker = Tracker()
assert len(mend([tracker.update(None, rows) for rows in numpy.load(sys.argv[1])]))
"""
TRAINING = "--data-root {data} --work-dir {out} --cfg-options log_level=ERROR"
ONE_SIZE = {
    "`--help`": "--help",
    "`config`": "config relationtrack_mot17 --out {out}/mine.py",
    "`inspect`, MOT17's five videos": "inspect {data} --out {out}/sheet.jpg",
    "`export`": "export relationtrack_people relationtrack_people --out {out}/model.onnx",
    "`train`, two steps": f"train relationtrack_own_data {TRAINING} train_cfg.max_iters=2 "
    "val_cfg=None val_dataloader=None val_evaluator=None",
    "`test`, two frames of each video": f"test relationtrack_r18_mot17 relationtrack_r18_mot17 {TRAINING} "
    "test_dataloader.dataset.max_frames=2",
}
# TrackEval's script for MOTChallenge is not in its package, so this makes the same calls.
TRACKEVAL = """
import pathlib, sys, trackeval
truth, results = map(pathlib.Path, sys.argv[1:])
quiet = dict.fromkeys(["PRINT_CONFIG", "PRINT_RESULTS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES"])
dataset = trackeval.datasets.MotChallenge2DBox(dict(
    GT_FOLDER=str(truth), TRACKERS_FOLDER=str(results.parent), TRACKERS_TO_EVAL=[results.name],
    TRACKER_SUB_FOLDER="", SKIP_SPLIT_FOL=True, SEQ_INFO={each.stem: None for each in results.glob("*.txt")}))
metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
trackeval.Evaluator(quiet).evaluate([dataset], metrics)
"""


def seconds_of(command: str, **places: Path) -> float:
    return measure_process(COMMAND, *(word.format(**places) for word in shlex.split(command))).seconds


def write_crowd(folder: Path, length: int) -> None:
    sequence, rows = folder / "test" / NAME, np.array(list(islice(walkers(PEOPLE, 0), length)))
    is_found = np.random.default_rng(0).random((length, PEOPLE)) > 0.05
    with writing_results(sequence / "gt/gt.txt") as truth, writing_results(sequence / "det/det.txt") as found:
        for number, (each, kept) in enumerate(zip(rows, is_found, strict=True), start=1):
            truth(number, 1 + np.arange(PEOPLE), each[:, :4], np.ones(PEOPLE), None)
            found(number, np.full(kept.sum(), -1), each[kept, :4], each[kept, 4], None)
    (sequence / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={length}\nimWidth=1920\nimHeight=1080\n")
    np.save(folder / "rows.npy", rows)


def commands_on_boxes(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    places = [folder / f"boxes-{length}" for length in (LARGE, SMALL)]
    for place, length in zip(places, (LARGE, SMALL), strict=True):
        write_crowd(place, length)
    sizes = f"{LARGE:,} / {SMALL} frames, s"
    for title, command in ON_BOXES.items():
        large, small = (seconds_of(command, data=each, out=each / "out") for each in places)
        yield f"{title}, {sizes}", large, small
    large, small = (measure_process(UPDATE, each / "rows.npy").seconds for each in places)
    yield f"`Tracker.update` and `mend`, {sizes}", large, small


def commands_on_video(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    clips = [write_clip(args.video, n, folder / f"clip-{n}" / "video.mp4") for n in (LARGE_VIDEO, SMALL)]
    sizes = f"{LARGE_VIDEO} / {SMALL} frames, s"
    for title, command in ON_VIDEO.items():
        large, small = (seconds_of(command, video=each, out=each.parent / "out") for each in clips)
        yield f"{title}, {sizes}", large, small
    large, small = (measure_process(STREAM, each).seconds for each in clips)
    yield f"`Tracker.stream`, {sizes}", large, small


def other_commands(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    importing = measure_process("import mmdet.models, mmdet.datasets").seconds
    for title, command in ONE_SIZE.items():
        yield f"{title} / importing mmdet, s", seconds_of(command, data=args.data_root, out=folder), importing


def scoring(args: argparse.Namespace, folder: Path) -> Iterator[Ratio]:
    if args.scored is not None:
        jobs = ((TRACKEVAL, *args.scored), (COMMAND, "eval", *args.scored))
        theirs, ours = np.median(
            [[measure_process(*each).seconds for each in jobs] for _ in range(3)], axis=0
        )
        yield "TrackEval / `eval`, s", theirs, ours
