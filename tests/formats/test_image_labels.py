import json

import pytest
from helpers import write_rows

from mottrack_plugin import InputError
from mottrack_plugin.formats.image_labels import read_crowdhuman


def read_box(tmp_path, **box):
    path = write_rows(
        tmp_path / "a.odgt", [json.dumps({"ID": "a", "gtboxes": [{"fbox": [1, 2, 3, 4], **box}]})]
    )
    return next(read_crowdhuman(path, tmp_path))


@pytest.mark.parametrize(
    ("tag", "ignore", "is_ignored"),
    [(" Person", 0, False), ("person", "0", False), ("person", "1", True), ("mask", None, True)],
)
def test_which_crowdhuman_boxes_are_ignored(tag, ignore, is_ignored, tmp_path):
    assert read_box(tmp_path, tag=tag, extra={"ignore": ignore}).is_ignored.tolist() == [is_ignored]


def test_an_unknown_tag_is_named(tmp_path):
    with pytest.raises(InputError, match=r"line 1: .*the tag is 'pedestrian'"):
        read_box(tmp_path, tag="pedestrian")
