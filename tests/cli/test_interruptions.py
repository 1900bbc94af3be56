"""Signals, errors late in a source, killed runs, and runs that share a folder."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import av
import pytest
from helpers import mottrack, write_rows, write_sequence

from mottrack_plugin import Tracker
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.formats.output_record import RECORD_NAME

STEADY = [f"{frame},-1,10,10,20,30,0.9" for frame in range(1, 61)]
TRACK = ["track", "a", "--tracker", "motion", "--detections", "public", "--video", "--out", "out"]
WRITER = """
import sys
from pathlib import Path
from mottrack_plugin.formats.atomic import replacing
from mottrack_plugin.formats.outputs import guard_file
path = Path(sys.argv[1])
with guard_file(path, ["elsewhere"], [], False), replacing(path, keep_interrupted=True) as partial:
    partial.write_text("theirs")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def sequence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sequence(Path("a"), ["1,1,10,10,20,30"], length=60, detections=STEADY)


def before_frame(number, action, monkeypatch):
    update, frames = Tracker.track, iter(range(1, 1000))

    def update_after_action(*arguments, **keywords):
        if next(frames) == number:
            action()
        return update(*arguments, **keywords)

    monkeypatch.setattr(Tracker, "track", update_after_action)


def lengths(stem):
    with av.open(f"out/{stem}.mp4") as video:
        return len(read_results(Path(f"out/{stem}.txt"))), sum(1 for _ in video.decode(video=0))


def listing():
    return {path.name for path in Path("out").iterdir()} - {RECORD_NAME}


@contextmanager
def other_run(path):
    """Another process, in the middle of writing ``path`` until the block ends."""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", WRITER, path], **pipes) as process:
        assert process.stdout.readline()
        yield process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_the_frames_so_far(number, monkeypatch):
    default = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    inherited = signal.signal(number, default)
    before_frame(26, lambda: signal.raise_signal(number), monkeypatch)
    try:
        assert mottrack(*TRACK) == 128 + number
    finally:
        assert signal.signal(number, inherited) == default
    assert listing() == {"a.interrupted.txt", "a.interrupted.mp4"} and lengths("a.interrupted") == (25, 25)


def test_an_empty_image_keeps_the_frames_before_it_and_the_last_whole_result(capsys):
    assert mottrack(*TRACK) == 0
    Path("a/img1/000050.jpg").write_bytes(b"")
    assert mottrack(*TRACK) == mottrack(*TRACK) == 2
    message = capsys.readouterr().err
    assert "000050.jpg" in message and "a.interrupted.txt" in message and len(listing()) == 4
    assert (lengths("a"), lengths("a.interrupted")) == ((60, 60), (49, 49))


def test_any_error_keeps_the_frames_so_far(monkeypatch):
    before_frame(11, lambda: 1 / 0, monkeypatch)
    with pytest.raises(ZeroDivisionError):
        mottrack(*TRACK)
    assert lengths("a.interrupted") == (10, 10)


def test_an_error_at_the_first_frame_leaves_nothing():
    Path("a/img1/000001.jpg").write_bytes(b"")
    assert mottrack(*TRACK) == 2 and not listing()


def test_kept_frames_replace_nobodys_file_and_are_no_result(capsys):
    mine = write_rows(Path("out/a.interrupted.txt"), ["mine"])
    Path("a/img1/000050.jpg").write_bytes(b"")
    assert mottrack(*TRACK, "--overwrite") == 2
    assert mine.read_text() == "mine\n" and len(read_results(Path("out/a.interrupted-2.txt"))) == 49
    assert mottrack("eval", "a", "out") == 2 and "no result file is named after" in capsys.readouterr().err


def test_an_edit_during_a_rerun_is_kept(monkeypatch, capsys):
    assert mottrack(*TRACK) == 0
    before_frame(30, lambda: write_rows(Path("out/a.txt"), ["mine"]), monkeypatch)
    assert mottrack(*TRACK) == 2 and "The new file is out/a.new.txt" in capsys.readouterr().err
    assert Path("out/a.txt").read_text() == "mine\n" and len(read_results(Path("out/a.new.txt"))) == 60


def test_the_next_run_clears_up_after_the_dead_but_not_after_the_living():
    with other_run("out/living.txt") as living:
        with other_run("out/dead.txt") as dead:
            dead.kill()
        write_rows(Path("out/.older.mp4.1.partial"), ["left by an earlier release"])
        write_rows(Path("out/.backup.2024.partial"), ["mine"])
        assert mottrack(*TRACK) == 0
    assert living.returncode == 0 and Path("out/living.txt").read_text() == "theirs"
    assert listing() == {"a.txt", "a.mp4", "living.txt", ".backup.2024.partial"}
    assert mottrack(*TRACK) == 0


def test_two_runs_never_write_one_file(capsys):
    with other_run("out/a.txt"):
        assert mottrack(*TRACK, "--overwrite") == 2
    assert "another run is writing this file" in capsys.readouterr().err
    assert listing() == {"a.txt"} and Path("out/a.txt").read_text() == "theirs"
