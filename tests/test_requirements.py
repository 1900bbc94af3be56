"""The three places that name dependencies agree with each other and with what those dependencies need."""

import re
import shlex
from configparser import ConfigParser
from importlib.metadata import requires

from helpers import REPOSITORY
from packaging.requirements import Requirement


def by_name(lines):
    parsed = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return {each.name: each.specifier for each in parsed if not each.marker or each.marker.evaluate()}


def bounds():
    setup = ConfigParser()
    setup.read(REPOSITORY / "setup.cfg")
    return by_name(setup["options"]["install_requires"].splitlines())


def pins():
    lines = (REPOSITORY / "constraints.txt").read_text().splitlines()
    return {name: str(pin).removeprefix("==") for name, pin in by_name(lines).items()}


def test_every_dependency_is_pinned_within_its_bounds():
    assert [name for name, allowed in bounds().items() if pins()[name] not in allowed] == []


def test_the_line_for_existing_environments_has_the_same_bounds():
    page = (REPOSITORY / "docs/install.md").read_text().replace("\\\n", "")
    (line,) = re.findall(r'^pip install (".*)', page, flags=re.MULTILINE)
    listed = by_name(shlex.split(line))
    assert listed == {name: bounds()[name] for name in listed}
    # These are there already, come with trackeval, or serve only the fork.
    left_out = {name for name in bounds().keys() - listed.keys() if not name.startswith(("onedl", "torch"))}
    assert left_out == {"numpy", "scipy", "opencv-python-headless"}


def test_our_oldest_numpy_and_scipy_suit_trackeval():
    needed = by_name(requires("trackeval"))
    for name in ("numpy", "scipy"):
        assert str(bounds()[name]).removeprefix(">=") in needed[name]


def test_neither_build_of_opencv_may_be_the_one_that_needs_an_older_numpy():
    assert bounds()["opencv-python"] == bounds()["opencv-python-headless"]
    assert "4.12.0.88" not in bounds()["opencv-python"]
