"""What each command may replace."""

import os
import runpy
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import torch
from helpers import REPOSITORY, mottrack, write_coco_video, write_rows, write_sequence
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin import InputError
from mottrack_plugin.apis import demo
from mottrack_plugin.formats.atomic import replacing
from mottrack_plugin.formats.output_record import RECORD_NAME
from mottrack_plugin.formats.outputs import guard_file
from mottrack_plugin.formats.submission.layouts import LAYOUTS

TRUTH = [f"{frame},1,10,10,20,30,1,1,1" for frame in range(1, 7)]
BOXES = [f"{frame},-1,10,10,20,30,0.9" for frame in range(1, 7)]
MOTION = "--tracker motion --detections public"
TRACK = f"track data/a {MOTION} --out out"
# With {} for the source, and the file that each writes.
COMMANDS = {
    "track": (f"track {{}}/a {MOTION} --out out", "out/a.txt"),
    "eval": ("eval {} results --json out/s.json", "out/s.json"),
    "report": ("report {} results --out out/r.html", "out/r.html"),
    "tune": (f"tune {{}} {MOTION} --trials 1 --out out/t.py", "out/t.py"),
    "inspect": ("inspect {} --out out/s.jpg", "out/s.jpg"),
    "config": ("config {}/mine.py --out out/c.py", "out/c.py"),
    "submit": ("submit {}/mot20 --benchmark MOT20 --out out/s.zip", "out/s.zip"),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sequence(Path("data/a"), TRUTH, length=6, detections=BOXES)
    write_rows(Path("data/base.py"), ["tracker = dict(type='MotionTracker')"])
    write_rows(Path("data/mine.py"), ["_base_ = ['base.py']"])
    for name in LAYOUTS["MOT20"].lengths:
        write_rows(Path(f"data/mot20/{name}.txt"), TRUTH)
    write_rows(Path("results/a.txt"), TRUTH)


def run(command):
    return mottrack(*command.split())


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refusal(capsys):
    """Runs a command that must be refused before it prints or changes anything, and returns the message."""

    def refuse(command):
        before = files()
        capsys.readouterr()
        assert run(command) == 2
        printed = capsys.readouterr()
        assert files() == before and not printed.out and len(printed.err.splitlines()) == 1
        return printed.err

    return refuse


@pytest.mark.parametrize("name", COMMANDS)
def test_only_our_own_unchanged_file_is_replaced_unasked(name, refusal):
    template, out = COMMANDS[name][0], Path(COMMANDS[name][1])
    command = template.format("data")
    write_rows(out, ["mine"])
    notes = write_rows(Path("out/notes.txt"), ["mine"])
    assert "no record of writing it" in refusal(command)
    assert run(f"{command} --overwrite") == 0 and out.read_bytes() != b"mine\n"
    Path("link").symlink_to("data")
    assert run(template.format("link/a/..")) == 0

    shutil.copytree("data", "other")
    assert "from another source" in refusal(template.format("other"))
    stamp = out.stat()
    out.write_bytes(out.read_bytes()[:-1] + b"#")
    os.utime(out, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert "has been changed" in refusal(command)
    assert set(out.parent.iterdir()) == {out, notes, out.with_name(RECORD_NAME)}


@pytest.mark.parametrize(
    "command",
    [
        "eval data results --json data/a/gt/gt.txt",
        "eval data/a results/a.txt --json results/a.txt",
        "eval data results --json results/../results/a.txt",
        "eval data results --json absent/../data/a/seqinfo.ini",
        "eval data results --json data/a/det/det.txt",
        "eval data results --json linked/gt/gt.txt",
        "eval data results --json soft.txt",
        "eval data results --json hard.txt",
        "eval linked results --json data/a/img1/000002.jpg",
        "eval data/a.json results --json data/a.json",
        "inspect data/a.json --out data/a/img1/000002.jpg",
        "inspect . --out data/a/img1/000002.jpg",
        "report data results --out hard.html",
        "config data/mine.py --out data/mine.py",
        "config data/mine.py --out data/base.py",
        "config data/imports.py --out data/base.py",
        "tune data --detections public --tracker data/mine.py --out data/base.py",
        "tune data --model data/mine.py --out data/mine.py",
        "track data/a --tracker motion --detections results --out results",
        "track data/a --births results/a.txt --out results",
        "export relationtrack_demo model.onnx --out model.onnx",
        "convert-fairmot model.onnx ./model.onnx",
    ],
)
def test_an_input_is_never_replaced(command, refusal):
    Path("linked").symlink_to("data/a")
    Path("soft.txt").symlink_to("data/a/gt/gt.txt")
    Path("hard.txt").hardlink_to("data/a/gt/gt.txt")
    Path("hard.html").hardlink_to("results/a.txt")
    write_coco_video(Path("data/a.json"), Path("data/a"))
    write_rows(Path("data/imports.py"), ["with read_base():", "    from .base import *"])
    write_rows(Path("model.onnx"), ["weights"])
    assert "would overwrite this input" in refusal(command)
    assert "would overwrite this input" in refusal(f"{command} --overwrite")


def test_our_own_output_is_safe_once_it_is_an_input(refusal):
    tune = "tune data --detections public --trials 1 --out t.py --tracker"
    assert run(TRACK) == run(f"{tune} motion") == 0
    assert "this input" in refusal("track data/a --tracker motion --detections out/a.txt --out out")
    assert "this input" in refusal(f"{tune} t.py")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("inspect data --out data/a/img1/sheet.PNG", "files in this folder are inputs"),
        ("eval data results --json results/b.txt", "files in this folder are inputs"),
        ("eval data results --json data/a/gt/labels.txt", "would be read as an input"),
        ("eval data results --json results", "is a folder"),
        (f"eval data results --json {RECORD_NAME}", "kept for mottrack's record"),
        (f"track data {MOTION} --out results/a.txt", "a.txt is not a folder"),
        ("report data results --out r.txt", "must end in .html"),
        ("inspect data --out s.gif", "must end in .jpg"),
        ("config relationtrack_demo --out c.PY", "must end in .py"),
        ("tune data --out t.json", "must end in .py"),
        ("export relationtrack_demo absent.pth --out m.pth", "must end in .onnx"),
        ("submit data/mot20 --benchmark MOT20 --out s.tar", "must end in .zip"),
    ],
)
def test_a_place_that_cannot_serve_is_refused_first(command, cause, refusal):
    assert cause in refusal(f"{command} --overwrite")


def test_an_overlay_spares_the_video_that_the_frames_came_from(refusal):
    shutil.copytree("data/a/img1", "street")
    write_rows(Path("street.mp4"), ["the original"])
    assert "street.mp4: exists already" in refusal("track street --out . --video")


def test_a_refusal_comes_before_the_first_of_several_sources(refusal):
    shutil.copytree("data/a", "data/b")
    write_rows(Path("out/b.txt"), ["mine"])
    assert "b.txt: exists already" in refusal(f"track data {MOTION} --out out")


def test_links_and_read_only_files_are_the_users(refusal):
    assert run(TRACK) == 0
    Path("out/a.txt").chmod(0o444)
    assert "read-only" in refusal(TRACK)
    target = Path("out/a.txt").replace("best.txt")
    Path("out/a.txt").symlink_to("../best.txt")
    assert "exists already" in refusal(TRACK)
    assert run(f"{TRACK} --split val-half --overwrite") == 0
    assert [len(path.read_text().split()) for path in (target, Path("out/a.txt"))] == [6, 2]


def test_the_record_travels_with_its_folder_and_names_no_path():
    assert run(TRACK) == 0
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    Path("out").rename("moved")
    for folder in ("copy", "moved"):
        assert run(f"track data {MOTION} --split val-half --out {folder}") == 0
        assert set(Path(folder, RECORD_NAME).read_text()) <= set("0123456789abcdef \n")
        assert run(f"eval data {folder} --split val-half") == 0


def test_the_record_stays_out_of_a_submission():
    for name in LAYOUTS["MOT20"].lengths:
        shutil.copytree("data/a", f"videos/{name}")
    assert run(f"track videos {MOTION} --out out") == run("submit out --benchmark MOT20 --out out/s.zip") == 0
    assert zipfile.ZipFile("out/s.zip").namelist() == [f"MOT20-0{n}.txt" for n in range(1, 9)]


def write(path, text, overwrite=False):
    with guard_file(path, ["source"], [], overwrite), replacing(path) as partial:
        partial.write_text(text)


@given(damage=st.binary(max_size=200), cut=st.integers(0, 120))
def test_a_damaged_record_loses_no_file_and_heals(damage, cut, tmp_path_factory):
    ours, theirs = (tmp_path_factory.getbasetemp() / "damaged" / name for name in ("a.txt", "b.txt"))
    shutil.rmtree(ours.parent, ignore_errors=True)
    write(ours, "first")
    theirs.write_text("first")
    record = ours.with_name(RECORD_NAME)
    record.write_bytes(record.read_bytes()[:cut] + damage)
    with pytest.raises(InputError, match="no record"):
        write(theirs, "second")
    write(ours, "second", overwrite=True)
    write(ours, "third")
    assert (ours.read_text(), theirs.read_text()) == ("third", "first")


def test_a_record_that_windows_saved_still_counts():
    assert run(TRACK) == 0
    record = Path("out", RECORD_NAME)
    record.write_text(record.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert run(TRACK) == 0


def test_a_record_that_cannot_be_written_costs_no_result(capsys, refusal):
    Path("out", RECORD_NAME).mkdir(parents=True)
    assert run(TRACK) == 0 and "will need --overwrite" in capsys.readouterr().err
    assert "no record" in refusal(TRACK) and len(Path("out/a.txt").read_text().split()) == 6


def test_a_file_that_appears_during_the_work_is_kept_and_so_is_the_work():
    path = Path("t.py")
    with pytest.raises(InputError, match=r"The new file is t\.new\.py"), guard_file(path, ["a"], [], False):
        path.write_text("mine")
        with replacing(path) as partial:
            partial.write_text("tuned")
    assert (path.read_text(), Path("t.new.py").read_text()) == ("mine", "tuned")


def test_each_dataset_gets_a_default_sheet_of_its_own():
    shutil.copytree("data", "other")
    assert [run(f"inspect {data}") for data in ("data", "other", "data", "other")] == [0] * 4
    assert {path.name for path in Path("work_dirs").glob("*.jpg")} == {"inspect.jpg", "inspect-2.jpg"}


@pytest.mark.parametrize(
    "name", ["scenes/val/walkers-100/gt/gt.txt", "results/walkers-200.mp4", "training/iter_400.pth"]
)
def test_the_demo_spares_the_users_files(name, refusal):
    write_rows(Path("demo", name), ["mine"])
    assert f"{name}: exists already" in refusal("demo --out demo")


def test_the_demo_runs_again_in_its_own_folder(monkeypatch):
    monkeypatch.setattr(demo, "_SEEDS", {"train": [0], "val": [2], "test": [3]})
    monkeypatch.setattr(demo, "_LENGTH", 60)
    assert run("demo --out demo --iterations 1") == run("demo --out demo --iterations 1") == 0
    assert list(Path("demo").rglob(".*")) == [Path("demo", RECORD_NAME)]


def test_publishing_weights_spares_the_checkpoint(monkeypatch, capsys):
    def publish(*arguments):
        monkeypatch.setattr(sys, "argv", ["publish_weights.py", *arguments])
        runpy.run_path(str(REPOSITORY / "tools/publish_weights.py"), run_name="__main__")

    torch.save({"state_dict": {"weight": torch.ones(2)}}, "full.pth")
    publish("full.pth", "small.pth")
    publish("full.pth", "small.pth")
    with pytest.raises(SystemExit):
        publish("full.pth", "data/../full.pth", "--overwrite")
    assert "would overwrite this input" in capsys.readouterr().err
    kinds = [torch.load(name)["state_dict"]["weight"].dtype for name in ("full.pth", "small.pth")]
    assert kinds == [torch.float32, torch.float16]
