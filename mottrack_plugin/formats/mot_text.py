"""MOTChallenge text files: ground truth, detections and results.

Unless a header names other columns, a row is ``frame, id, left, top, width, height`` and up to four more
values. Coordinates pass through unchanged in both directions; in memory a box is x1, y1, x2, y2.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from .atomic import replacing
from .box_checks import find_misfit
from .columns import MOT_WIDTH, Columns, Kind, read_columns
from .text_table import NumberTable

logger = logging.getLogger(__name__)

MAX_FRAMES = 10_000_000
MAX_BOXES_IN_FRAME = 10_000
IGNORED_REGION = 0
_MAX_ID = 2**53  # Larger whole numbers lose digits as floats.
_LAST_VISDRONE_CLASS = 11
# The columns of the table that every layout is brought into.
_FRAME, _ID, _BOX, _SCORE, _CLASS, _VISIBILITY = 0, 1, slice(2, 6), 6, 7, 8


@dataclass(frozen=True)
class Rows:
    """The rows of one file, ordered by frame. ``classes`` count from 1; 1 where the file has none.

    In ground truth ``scores`` is the flag: 1 for a row that is scored, else 0. Class 0, always with
    flag 0 and id -1, is one of VisDrone's ignored regions. ``names_the_corner`` if a header has said
    which point of the box the file gives. ``class_names`` are the file's own, or its sequence's.
    """

    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    visibility: np.ndarray
    has_classes: bool = False
    names_the_corner: bool = False
    class_names: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: np.ndarray | slice) -> "Rows":
        columns = (self.frames, self.ids, self.boxes, self.scores, self.classes, self.visibility)
        frames, ids, boxes, scores, classes, visibility = (column[index] for column in columns)
        facts = (self.has_classes, self.names_the_corner, self.class_names)
        return Rows(frames, ids, boxes, scores, classes, visibility, *facts)

    def between(self, first: int, last: int) -> "Rows":
        """The rows of frames ``first`` to ``last``, both included."""
        return self[slice(*np.searchsorted(self.frames, [first, last + 1]))]

    def at(self, frame: int) -> "Rows":
        return self.between(frame, frame)


def read_ground_truth(path: Path, last_frame: int = MAX_FRAMES) -> Rows:
    """Read a gt.txt. Id -1 is a box without an identity."""
    return to_rows(read_columns(path, "ground truth"), "ground truth", last_frame)


def read_results(
    path: Path,
    last_frame: int = MAX_FRAMES,
    image_size: tuple[int, int] | None = None,
    any_class: bool = False,
) -> Rows:
    return to_rows(read_columns(path, "results"), "results", last_frame, image_size, any_class=any_class)


def read_detections(
    path: Path, last_frame: int = MAX_FRAMES, image_size: tuple[int, int] | None = None
) -> Rows:
    """Read a det.txt. The id is ignored, and unusable boxes are left for the tracker to count."""
    return to_rows(read_columns(path, "detections"), "detections", last_frame, image_size)


def to_rows(
    columns: Columns,
    kind: Kind,
    last_frame: int = MAX_FRAMES,
    image_size: tuple[int, int] | None = None,
    class_names: tuple[str, ...] | None = None,
    benchmark: str | None = None,
    any_class: bool = False,
) -> Rows:
    """Check the columns against what is known of their video, and order them. With ``any_class``, a class
    that ``class_names`` lacks is numbered after those."""
    has_regions = kind != "ground truth" or benchmark == "VisDrone" or class_names is not None
    ones = np.ones(len(columns.lines))
    frames, ids = columns.values["frame"], columns.values.get("id", -ones)
    scores, visibility = (columns.values.get(role, ones) for role in ("score", "visibility"))
    classes = columns.values.get("class", -ones)
    if columns.class_names:
        is_open = any_class or (kind == "detections" and class_names is None)
        classes, class_names = _number_classes(columns, class_names, is_open)
    if columns.unnamed_width == MOT_WIDTH:
        if not has_regions and benchmark != "MOT15":
            _refuse_visdrone(columns)
        # In MOT15's layout the last three are world coordinates, and VisDrone's ninth is no visibility.
        classes, visibility = classes if has_regions and not (classes % 1).any() else -ones, ones
    if kind == "ground truth":
        is_region = (classes == IGNORED_REGION) & (benchmark == "VisDrone")
        scores = np.where(is_region | (columns.values.get("ignored", 0) != 0), 0, scores)
    values = np.column_stack([frames, ids, columns.boxes(), scores, classes, visibility])
    table = NumberTable(columns.path, values, columns.lines, columns.unit)
    _require_frames(table, last_frame)
    rows = _checked(table, kind, has_regions)
    boxes = rows.boxes[rows.scores != 0] if kind == "ground truth" else rows.boxes
    if misfit := find_misfit(boxes, image_size, columns.names_the_corner):
        raise InputError(f"{columns.path}: {misfit}")
    # A file without classes has its sequence's class only if that is the only one.
    class_names = class_names if rows.has_classes or len(class_names or ()) == 1 else None
    return replace(rows, names_the_corner=columns.names_the_corner, class_names=class_names)


def _checked(table: NumberTable, kind: Kind, has_regions: bool) -> Rows:
    values = table.values
    has_classes = bool((values[:, _CLASS] > 0).any())
    is_region = has_regions & has_classes & (values[:, _CLASS] == IGNORED_REGION) & (values[:, _SCORE] == 0)
    _require_classes(table[~is_region])
    values[:, _CLASS] = np.where(is_region, IGNORED_REGION, np.maximum(values[:, _CLASS], 1))
    values[is_region | (kind == "detections"), _ID] = -1
    if kind == "ground truth":
        # The official kit truncates the flag, and so would lose every row with a confidence such as 0.9.
        table.refuse(np.isnan(values[:, _SCORE]), _SCORE, "the flag is {}; it must be 1, or 0 if not scored")
        values[:, _SCORE] = values[:, _SCORE] != 0
    else:
        values[:, _VISIBILITY] = 1
        table = table[~is_region]
    if kind != "detections":
        _require_ids(table, lowest=-1 if kind == "ground truth" else 0)
        _require_boxes(table)
    return _ordered(table.values, has_classes, by_id=kind != "detections")


RowWriter = Callable[[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray | None], None]


@contextmanager
def writing_results(path: Path) -> Iterator[RowWriter]:
    """Yield ``write(frame, ids, boxes, scores, classes)``. The file is replaced whole at the end."""
    with (
        replacing(path, keep_interrupted=True) as partial,
        partial.open("w", encoding="utf-8", newline="\n") as file,
    ):

        def write(
            frame: int, ids: np.ndarray, boxes: np.ndarray, scores: np.ndarray, classes: np.ndarray | None
        ) -> None:
            file.write(format_rows(np.full(len(ids), frame), ids, boxes, scores, classes))

        yield write


def format_rows(
    frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray, scores: np.ndarray, classes: np.ndarray | None
) -> str:
    columns = (frames, ids, boxes, scores, np.full(len(ids), -1) if classes is None else classes)
    return "".join(
        f"{frame},{track},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},{score:.4f},{label},-1,-1\n"
        for frame, track, (x1, y1, x2, y2), score, label in zip(*(c.tolist() for c in columns), strict=True)
    )


def _number_classes(
    columns: Columns, known: tuple[str, ...] | None, is_open: bool
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """The numbers of classes that a file gives by name, and all their names. A single class needs none."""
    spellings = {name.casefold(): name for name in sorted(set(columns.class_names))}
    if len(spellings) == 1 and len(known or ()) <= 1:
        return np.full(len(columns.lines), -1.0), tuple(filter(None, spellings.values())) or known
    new = sorted(spellings.keys() - {name.casefold() for name in known or ()})
    if is_open and new and all(new):
        known = (*(known or ()), *(spellings[each] for each in new))
        logger.warning(
            "%s: its classes are numbered from 1 in this order: %s", columns.path, ", ".join(known)
        )
    numbers = {name.casefold(): number for number, name in enumerate(known or (), start=1)}
    for line, name in zip(columns.lines, columns.class_names, strict=True):
        if name.casefold() not in numbers:
            raise InputError(
                f"{columns.path}, line {line}: class {name[:40]!r} is not in the sequence's gt/labels.txt; "
                "name every class there, one on each line, or give the classes as numbers from 1. To track "
                "only some of them, give mottrack track --classes"
            )
    return np.array([numbers[name.casefold()] for name in columns.class_names], dtype=float), known


def _refuse_visdrone(columns: Columns) -> None:
    """Read as MOT15's, VisDrone's cars and ignored regions would all pass for pedestrians."""
    classes, truncation = columns.values["class"], columns.values["visibility"]
    has_layout = (
        np.isin(classes, range(_LAST_VISDRONE_CLASS + 1)).all() and np.isin(truncation, (0, 1, 2)).all()
    )
    if has_layout and ((classes > 1).any() or len(np.unique(classes)) > 1):
        raise InputError(
            f"{columns.path}: column 8 of its ten seems to hold classes, as VisDrone's does. Name "
            "them in labels.txt beside it, or score with --benchmark VisDrone; if they are world "
            "coordinates, score with --benchmark MOT15"
        )


def _require_frames(table: NumberTable, last_frame: int) -> None:
    frames, outside = table.values[:, _FRAME], f"frame {{}} is outside 1..{last_frame}"
    table.refuse(frames != np.round(frames), _FRAME, "frame {} is not a whole number")
    table.refuse(frames == 0, _FRAME, f"{outside}; if this file counts from 0, add 1 to every frame number")
    table.refuse((frames < 1) | (frames > last_frame), _FRAME, outside)
    numbers, counts = np.unique(frames, return_counts=True)
    is_overfull = np.isin(frames, numbers[counts > MAX_BOXES_IN_FRAME])
    table.refuse(is_overfull, _FRAME, f"frame {{}} has more than {MAX_BOXES_IN_FRAME} boxes")


def _require_classes(table: NumberTable) -> None:
    classes = table.values[:, _CLASS]
    is_class = (classes == np.round(classes)) & (np.abs(classes) < 2**31)
    table.refuse(~is_class, _CLASS, "class {} is not a whole number")
    if (classes > 0).any():
        cause = (
            "class {} beside other classes; they must count from 1, so add 1 to each. "
            "For VisDrone's ignored regions, give --benchmark VisDrone"
        )
        table.refuse(classes == 0, _CLASS, cause)


def _require_ids(table: NumberTable, lowest: int) -> None:
    frames, ids = table.values[:, _FRAME], table.values[:, _ID]
    valid = (ids == np.round(ids)) & (ids >= lowest) & (ids < _MAX_ID)
    table.refuse(~valid, _ID, f"id {{}} is not a whole number from {lowest} to 2^53")
    table.refuse(_is_repeated(frames, ids) & (ids >= 0), _ID, "id {} appears a second time in its frame")


def _is_repeated(frames: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Which rows have the frame and id of an earlier one."""
    order = np.lexsort((ids, frames))
    repeated = np.zeros(len(ids), dtype=bool)
    repeated[order[1:]] = (frames[order[1:]] == frames[order[:-1]]) & (ids[order[1:]] == ids[order[:-1]])
    return repeated


def _require_boxes(table: NumberTable) -> None:
    for column, name in enumerate(("left", "top", "width", "height"), start=_BOX.start):
        table.refuse(~np.isfinite(table.values[:, column]), column, f"the box's {name} is {{}}")


def _ordered(values: np.ndarray, has_classes: bool, by_id: bool) -> Rows:
    """A full ordering, so that the order of the file's rows never shows in a result."""
    frames, ids, classes = (values[:, column].astype(np.int64) for column in (_FRAME, _ID, _CLASS))
    boxes, scores, visibility = values[:, _BOX], values[:, _SCORE], values[:, _VISIBILITY]
    rows = Rows(frames, ids, boxes, scores, classes, np.where(visibility < 0, 1.0, visibility), has_classes)
    order = np.lexsort((ids, frames))
    # Where frame and id settle the order, five more sorts would be wasted.
    if not by_id or (ids < 0).any():
        order = np.lexsort((classes, *boxes.T, ids if by_id else -scores, frames))
    return rows[order]
