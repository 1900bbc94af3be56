"""The manual's `bash` and `python` blocks are run. Its other commands, too long for a test, are parsed."""

import json
import re
import shlex
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import write_clip
from helpers import REPOSITORY, mottrack, write_cvat_export, write_sequence
from mmdet.registry import TASK_UTILS

from mottrack_plugin import Tracker
from mottrack_plugin.cli import build_parser
from mottrack_plugin.config_files import load_config
from mottrack_plugin.formats.images import list_images, read_image
from mottrack_plugin.formats.video import Video, writing_video
from mottrack_plugin.structures import Detections

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    return [text for kind, text in fenced if kind == language]


def commands(page, language):
    lines = (
        "".join(blocks(page, language)).replace("\\\n", "").replace("python tools/", "mottrack ").splitlines()
    )
    words = [shlex.split(line, comments=True) for line in lines if line.startswith("mottrack ")]
    return [[each[1].removesuffix(".py"), *each[2:]] for each in words]


def run_page(name, **replacements):
    found = commands(REPOSITORY / name, "bash")
    assert found
    for command in found:
        for old, new in replacements.values():
            command = [word.replace(old, new) for word in command]
        assert mottrack(*command) == 0, command


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_two_class_cvat_export_from_inspect_to_report(scenes, tmp_path, capsys):
    for subset, scene in (("train", "train/scene-0"), ("val", "val/scene-2")):
        write_cvat_export(tmp_path / "data/own" / subset / f"my {subset} é", scenes / scene, length=3)
    data = [tmp_path / "data", *(tmp_path / "data").rglob("*")]
    for path in data:
        path.chmod(0o555)
    stamps = [path.stat().st_mtime_ns for path in data]
    run_page("docs/own-data.md", iterations=("2000", "2"))

    # File modes do not bind root, so look for traces as well.
    assert [path.stat().st_mtime_ns for path in data] == stamps
    assert "cat: 12 boxes of 4 identities, dog: 12 boxes of 4 identities" in capsys.readouterr().out
    assert read_image(tmp_path / "sheet.jpg").shape == (800, 1920, 3)
    classes = json.loads((tmp_path / "scores.json").read_text())["classes"]
    assert {name: each["TP"] + each["FN"] for name, each in classes.items()} == {"cat": 12, "dog": 12}
    assert "my val é: dog" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_leaderboard_page(tmp_path):
    for number in range(1, 15):
        subset = "train" if number in (2, 4, 5, 9, 10, 11, 13) else "test"
        write_sequence(tmp_path / f"data/MOT17/{subset}/MOT17-{number:02d}-FRCNN", length=1, size=(640, 32))
    run_page("docs/leaderboards.md")
    assert len(zipfile.ZipFile(tmp_path / "mot17.zip").namelist()) == 42


@pytest.fixture
def street(scenes, tmp_path):
    with writing_video(tmp_path / "street.mp4", 15) as write:
        for path in list_images(scenes / "test/scene-3/img1")[:2]:
            write(cv2.resize(read_image(path), (1088, 128)))


def test_the_readme_and_the_tracking_page(street, tmp_path):
    (tmp_path / "boxes.csv").write_text(*blocks(REPOSITORY / "docs/tracking.md", "csv"))
    for page in ("README.md", "docs/commands.md", "docs/troubleshooting.md", "docs/tracking.md"):
        run_page(page)
    assert len((tmp_path / "out/street.txt").read_text().splitlines()) == 2
    assert len(list(Video.open(tmp_path / "out/street.mp4"))) == 2


def test_the_offline_page(street, tmp_path):
    """Its Python blocks assert their own results."""
    run_page("docs/offline.md")
    assert (tmp_path / "mended/street.txt").is_file()
    exec("".join(blocks(REPOSITORY / "docs/offline.md", "python")), {})


class MovingCar:
    """Stands in for the recipes' detector, which a test should not download. It sees one car drive right."""

    fingerprint, class_names = "", ("person", "car")

    def __init__(self, name, *_):
        assert name == "facebook/detr-resnet-50"
        self.left = 200

    def detect(self, image):
        self.left += 10
        boxes = np.array([[self.left, 20, self.left + 80, 60], [5, 5, 25, 65]], dtype=float)
        return Detections.of(boxes, np.full(2, 0.9), np.array([1, 0]))


def test_the_recipes(real_data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("mottrack_plugin.perception.hub_detector.HubDetector", MovingCar)
    write_clip(tmp_path / "street.mp4", images=[np.zeros((80, 640, 3), np.uint8)] * 21, rate=10)
    people = [read_image(each) for each in list_images(real_data / "MOT17/train/MOT17-09-FRCNN/img1")[:3]]
    for name in ("door", "till"):
        write_clip(tmp_path / f"{name}.mp4", images=people)
    run_page("docs/recipes.md")
    exec("".join(blocks(REPOSITORY / "docs/recipes.md", "python")), {})
    printed = capsys.readouterr().out
    assert re.search(r"id *\n1 +0.0 +2.0\n1 went right, 0 went left", printed)
    assert "door: visitor 1 stayed" in printed and "till: visitor 1 stayed" in printed


def test_the_python_page(street, capsys):
    """The page's blocks assert their own results, except for those that print."""
    for page in ("python", "python-reference"):
        exec("".join(blocks(REPOSITORY / f"docs/{page}.md", "python")), {})
    printed = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in printed if line[0].isdigit()] == ["1", "2", "0.00", "0.07"]


def test_the_mixing_and_openmmlab_pages(street, capsys):
    Path("mixed.py").write_text(*blocks(REPOSITORY / "docs/mixing.md", "python"))
    assert load_config("mixed.py").model.neck == load_config("retinanet_gcd").model.neck

    *additions, program = blocks(REPOSITORY / "docs/openmmlab.md", "python")
    assert mottrack("config", "relationtrack_r18_mot17", "--out", "mine.py") == 0
    Path("mine.py").write_text(Path("mine.py").read_text() + "".join(additions))
    cfg = load_config("mine.py")
    assert cfg.default_hooks.visualization.draw and cfg.model.reid_head.init_cfg.prefix == "reid_head"
    exec(program, {})
    assert "tensor([" in capsys.readouterr().out


def test_the_extending_pages_cue_changes_a_result(tmp_path, monkeypatch, request):
    cue, trial, config, *others = blocks(REPOSITORY / "docs/extending.md", "python")
    (tmp_path / "colour_cue.py").write_text(cue)
    (tmp_path / "colour.py").write_text(config)
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(lambda: (sys.modules.pop("colour_cue"), TASK_UTILS.module_dict.pop("ColourCue")))
    from_config = Tracker(tracker="colour.py")
    names = dict(vars(sys.modules["colour_cue"]))
    exec("".join([trial, *others]), names)

    last_id_of_red = names["last_id_of_red"]
    assert last_id_of_red(from_config) == 1
    assert last_id_of_red(Tracker(tracker="colour.py", assignment="greedy")) == 1
    assert last_id_of_red(Tracker(tracker="colour.py", colour_weight=0)) == 2


def test_the_architecture_page_names_real_files_and_every_folder():
    package = REPOSITORY / "mottrack_plugin"
    named = set(re.findall(r"`(\w+/[\w.]*)`", (REPOSITORY / "docs/architecture.md").read_text()))
    assert {name for name in named if not (package / name).exists()} == {"mottrack_plugin/"}
    assert {f"{path.parent.name}/" for path in package.glob("*/__init__.py")} - named <= {"configs/"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_other_commands_parse_and_links_lead_somewhere(page):
    for command in commands(page, ""):
        if not any("[" in word for word in command):
            build_parser().parse_args(command)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles]
