"""Trains with --resume, killing the run ten times. Prints what each kill left. The imports are paid once."""

import json
import os
import random
import signal
import sys
import time
from pathlib import Path

import mottrack_plugin.apis.running
import mottrack_plugin.datasets
import mottrack_plugin.engine
import mottrack_plugin.evaluation.metric  # noqa: F401
from mottrack_plugin.cli import main
from mottrack_plugin.models.checkpoints import read_checkpoint

work_dir, arguments = Path(sys.argv[1]), sys.argv[2:]
pointer = work_dir / "last_checkpoint"


def start(steps):
    if child := os.fork():
        return child
    os._exit(
        main(["train", *arguments, f"train_cfg.max_iters={steps}", "--resume", "--work-dir", str(work_dir)])
    )


def wait_for(child, condition):
    while not condition():
        assert os.waitpid(child, os.WNOHANG) == (0, 0), "the run ended by itself"
        time.sleep(1e-4)


def saved_step():
    return read_checkpoint(Path(pointer.read_text()))["meta"]["iter"]


random.seed(0)
kills = []
for turn in range(10):
    before = pointer.read_text() if kills else ""
    child = start(10_000)
    wait_for(child, lambda before=before: pointer.exists() and pointer.read_text() != before)
    time.sleep(random.uniform(0, 0.3))
    if turn % 2:
        wait_for(child, lambda: any(work_dir.glob(".*.partial")))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    for path in work_dir.glob("*.pth"):
        read_checkpoint(path)
    kills.append({"step": saved_step(), "mid_save": any(work_dir.glob(".*.partial"))})
status = os.waitpid(start(saved_step() + 2), 0)[1]
(work_dir / "kills.json").write_text(json.dumps({"kills": kills, "status": status, "last": saved_step()}))
