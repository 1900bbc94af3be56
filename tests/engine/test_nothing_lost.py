import json
import re
import resource
import sys
from contextlib import contextmanager

import pytest
import torch
from helpers import REPOSITORY, mottrack, run_program, train_tiny, write_rows, write_sequence

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.formats.video import Video
from mottrack_plugin.models.checkpoints import read_checkpoint

STEADY = [f"{frame},-1,10,10,20,30,0.9" for frame in range(1, 41)]
MOTION = ["--tracker", "motion", "--detections", "public"]


@contextmanager
def full_disk(room):
    """A write past ``room`` bytes fails as it would on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_ten_kills_all_resume(scenes, tmp_path):
    options = [
        "train_dataloader.batch_size=1",
        "train_cfg.val_interval=3",
        "val_dataloader.dataset.max_frames=1",
    ]
    options += ["default_hooks.checkpoint.interval=1", "default_hooks.checkpoint.max_keep_ckpts=1"]
    script = REPOSITORY / "tests/engine/kill_and_resume.py"
    command = ["relationtrack_demo", "--data-root", scenes, "--cfg-options", *options]
    log = run_program(tmp_path, sys.executable, script, tmp_path, *command, CUDA_VISIBLE_DEVICES="")
    outcome = json.loads((tmp_path / "kills.json").read_text())
    steps = [each["step"] for each in outcome["kills"]]
    assert [*map(int, re.findall(r"resumed epoch: \d+, iter: (\d+)", log))] == steps == sorted(set(steps))
    assert (len(steps), outcome["status"], outcome["last"]) == (10, 0, steps[-1] + 2)
    assert any(each["mid_save"] for each in outcome["kills"]) and not any(tmp_path.glob(".*.partial"))


def test_a_full_disk_keeps_the_last_checkpoint(scenes, tmp_path):
    options = {"default_hooks.checkpoint": dict(interval=1, max_keep_ckpts=1)}
    train_tiny(scenes, tmp_path, 1, options)
    with (
        full_disk(500_000),
        pytest.raises(OSError, match=r"iter_2\.pth: not written, for lack of disk space"),
    ):
        train_tiny(scenes, tmp_path, 2, options, resume=True)
    assert [path.name for path in tmp_path.glob("*.pth*")] == ["iter_1.pth"]
    assert train_tiny(scenes, tmp_path, 2, options, resume=True).iter == 2
    assert [path.name for path in tmp_path.glob("*.pth*")] == ["iter_2.pth"]


@pytest.mark.parametrize("options", [[], ["--video"]])
def test_a_full_disk_keeps_earlier_results(options, tmp_path, capsys):
    crowd = [f"{frame},-1,{3 * k},10,2,30,0.9" for frame in range(1, 41) for k in range(20)]
    sequence = write_sequence(tmp_path / "a", length=40, detections=crowd)
    earlier = write_rows(tmp_path / "out/a.txt", ["mine"])
    with full_disk(10_000):
        status = mottrack("track", sequence, *MOTION, "--out", tmp_path / "out", "--overwrite", *options)
    assert status == 2 and "for lack of disk space" in capsys.readouterr().err
    assert list(earlier.parent.iterdir()) == [earlier] and earlier.read_text() == "mine\n"


def test_ctrl_c_keeps_finished_sequences_and_the_frames_so_far(tmp_path, monkeypatch, capsys):
    for name in "ab":
        write_sequence(tmp_path / "data" / name, length=40, detections=STEADY)
    earlier = write_rows(tmp_path / "out/b.txt", ["mine"])
    update, frames = Tracker.track, iter(range(1000))

    def update_until_interrupted(*arguments, **options):
        if next(frames) == 40 + 25:
            raise KeyboardInterrupt
        return update(*arguments, **options)

    monkeypatch.setattr(Tracker, "track", update_until_interrupted)
    options = ["--video", "--overwrite", "--out", tmp_path / "out"]
    assert mottrack("track", tmp_path / "data", *MOTION, *options) == 130
    assert "b.interrupted.txt" in capsys.readouterr().err and earlier.read_text() == "mine\n"
    for name, length in (("a", 40), ("b.interrupted", 25)):
        assert len(read_results(tmp_path / f"out/{name}.txt")) == length
        assert len(list(Video.open(tmp_path / f"out/{name}.mp4"))) == length


def test_checkpoints_carry_their_format_and_a_newer_one_is_refused(tiny_checkpoint, tmp_path):
    checkpoint = read_checkpoint(tiny_checkpoint)
    assert checkpoint["meta"]["mottrack_format"] == 1
    checkpoint["meta"]["mottrack_format"] = 2
    torch.save(checkpoint, tmp_path / "newer.pth")
    with pytest.raises(InputError, match="has format 2, and this release reads format 1"):
        read_checkpoint(tmp_path / "newer.pth")


def test_a_config_copy_never_replaces_an_edited_one(tmp_path):
    mine = write_rows(tmp_path / "mine.py", ["# mine"])
    assert mottrack("config", "relationtrack_demo", "--out", mine) == 2 and mine.read_text() == "# mine\n"
