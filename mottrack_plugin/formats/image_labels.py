"""Labels of single images: CrowdHuman's .odgt, and JDE's lists with their ``labels_with_ids``."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .text_table import NumberTable, is_title, read_table, read_text


@dataclass(frozen=True)
class LabelledImage:
    """``boxes`` (N, 4), and for each its class from 0, its identity or -1, and whether to ignore it."""

    path: Path
    boxes: np.ndarray
    labels: np.ndarray
    identities: np.ndarray
    is_ignored: np.ndarray


def read_crowdhuman(path: Path, image_folder: Path) -> Iterator[LabelledImage]:
    """Full-body boxes, in pixels and without identities."""
    for number, line in _lines(path):
        try:
            record = json.loads(line)
            people = record["gtboxes"]
            boxes = np.array([each["fbox"] for each in people], dtype=float).reshape(len(people), 4)
            ignored = [_is_ignored(each) for each in people]
            image = image_folder / f"{record['ID']}.jpg"
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{path}, line {number}: not a CrowdHuman record ({cause})") from error
        if not np.isfinite(boxes).all():
            raise InputError(f"{path}, line {number}: an fbox has a value that is no finite number")
        boxes[:, 2:] += boxes[:, :2]
        labels = np.zeros(len(boxes), dtype=np.int64)
        yield LabelledImage(image, boxes, labels, labels - 1, np.array(ignored, dtype=bool))


def _is_ignored(box: dict[str, Any]) -> bool:
    tag = str(box["tag"]).strip().lower()
    if tag not in ("person", "mask"):
        raise ValueError(f"the tag is {box['tag']!r}; it must be person, or mask for a box to ignore")
    return tag == "mask" or float((box.get("extra") or {}).get("ignore") or 0) != 0


def read_jde(list_path: Path, root: Path) -> Iterator[LabelledImage]:
    """Boxes as fractions of the image. An image without a label file has no objects."""
    has_labels = False
    for number, line in _lines(list_path):
        image = Path(line.replace("\\", "/"))
        if "images" not in image.parts or not (root / image).is_file():
            raise InputError(f"{list_path}, line {number}: {root / image} is no file under a folder `images`")
        last = len(image.parts) - 1 - image.parts[::-1].index("images")
        labels = root.joinpath(*image.parts[:last], "labels_with_ids", *image.parts[last + 1 :])
        labels = labels.with_suffix(".txt")
        has_labels |= labels.exists()
        rows = _read_jde_rows(labels) if labels.exists() else np.zeros((0, 6))
        centers, halves = rows[:, 2:4], rows[:, 4:] / 2
        classes, identities = rows[:, :2].astype(np.int64).T
        boxes = np.hstack([centers - halves, centers + halves])
        yield LabelledImage(root / image, boxes, classes, identities, np.zeros(len(rows), dtype=bool))
    if not has_labels:
        raise InputError(f"{list_path}: none of its images has a file in labels_with_ids")


def _read_jde_rows(path: Path) -> np.ndarray:
    above, text = read_table(path)
    if not text.body and any(map(is_title, above)):
        raise InputError(f"{path}: holds text, but no rows of numbers")
    text.require_width(6, 6, ": class, id, and the centre's x and y, the width and the height as fractions")
    table = NumberTable(path, text.numbers(range(6)), text.lines)
    values = table.values
    table.refuse(~np.isfinite(values).all(axis=1), 0, "a value is not finite")
    table.refuse((values[:, 0] % 1 != 0) | (values[:, 0] < 0), 0, "class {} is not a whole number from 0")
    table.refuse((values[:, 1] % 1 != 0) | (values[:, 1] < -1), 1, "id {} is not a whole number from -1")
    table.refuse(values[:, 5] > 10, 5, "the height is {}; it must be a fraction of the image's")
    # Running FairMOT's label scripts twice doubles every row.
    return np.unique(values, axis=0)


def _lines(path: Path) -> list[tuple[int, str]]:
    lines = enumerate(map(str.strip, read_text(path).split("\n")), start=1)
    return [(number, line) for number, line in lines if line]
