"""The settings page against the code: every option of every shipped part, with its true default."""

import inspect
import re
from ast import literal_eval

import pytest
from helpers import REPOSITORY
from mmdet.registry import TASK_UTILS

from mottrack_plugin.pipeline import PRESETS
from mottrack_plugin.pipeline.building import SLOTS

PAGE = (REPOSITORY / "docs/settings.md").read_text()
PARTS = {
    name: part
    for name, part in TASK_UTILS.module_dict.items()
    if part.__module__.startswith("mottrack_plugin.")
}


def table_under(title):
    """The section's rows without the line under the header, as lists of cells."""
    section = re.split(r"\n#+ ", PAGE.partition(f"# {title}\n")[2])[0]
    lines = [line for line in section.splitlines() if line.startswith("| ")]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


@pytest.mark.parametrize("name", PARTS)
def test_a_parts_options_and_defaults(name):
    assert f"`{name}`" in PAGE
    assert f"`{name}`" in (REPOSITORY / "docs/extending.md").read_text()
    options = {
        key: each for key, each in inspect.signature(PARTS[name]).parameters.items() if key not in SLOTS
    }
    # A part's table leaves out the options of another that its section refers to.
    if base := re.search(rf"# `{name}`\n\nIt also takes the options of `(\w+)`", PAGE):
        inherited = inspect.signature(PARTS[base[1]]).parameters
        assert issubclass(PARTS[name], PARTS[base[1]])
        options = {key: each for key, each in options.items() if each != inherited.get(key)}
    stated = {key: default for key, default, *_ in table_under(f"`{name}`")[1:]}
    assert stated.keys() == options.keys()
    for key, option in options.items():
        if option.default is option.empty:
            assert stated[key] == "by type", key
        elif isinstance(option.default, float):
            # The page rounds to four digits.
            assert literal_eval(stated[key]) == pytest.approx(option.default, rel=5e-4), key
        else:
            assert literal_eval(stated[key]) == option.default, key


@pytest.mark.parametrize("kind", PRESETS)
def test_what_a_type_sets(kind):
    header, *rows = table_under("What each type sets")
    column = header.index(kind)
    stated = {row[0]: literal_eval(row[column]) for row in rows if row[column]}
    assert stated == {key: value for key, value in PRESETS[kind].items() if key not in SLOTS}
