"""MOTChallenge text files: ground truth, detections and results.

A row is ``frame, id, left, top, width, height`` and up to four more values. Coordinates pass
through unchanged in both directions; in memory a box is x1, y1, x2, y2.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from .atomic import replacing
from .text_table import NumberTable, read_number_table

MAX_FRAMES = 10_000_000
MAX_BOXES_IN_FRAME = 10_000
IGNORED_REGION = 0
_MAX_ID = 2**53  # Larger whole numbers lose digits as floats.
_CORNER_NAMES = {"x2", "y2", "xmax", "ymax", "right", "bottom"}
_LEADING_NAMES = (
    {"frame", "frameid", "frameindex", "framenumber"},
    {"id", "trackid", "objectid", "identity"},
    {"left", "bbleft", "x", "x1", "xmin"},
    {"top", "bbtop", "y", "y1", "ymin"},
    {"width", "bbwidth", "w"},
    {"height", "bbheight", "h"},
)


@dataclass(frozen=True)
class Rows:
    """The rows of one file, ordered by frame. ``classes`` count from 1; 1 where the file has none.

    In ground truth ``scores`` is the flag: 0 marks a row that is not scored. Class 0, always with
    flag 0 and id -1, is one of VisDrone's ignored regions.
    """

    frames: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    visibility: np.ndarray
    has_classes: bool = False

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: np.ndarray | slice) -> "Rows":
        columns = (self.frames, self.ids, self.boxes, self.scores, self.classes, self.visibility)
        frames, ids, boxes, scores, classes, visibility = (column[index] for column in columns)
        return Rows(frames, ids, boxes, scores, classes, visibility, self.has_classes)

    def between(self, first: int, last: int) -> "Rows":
        """The rows of frames ``first`` to ``last``, both included."""
        return self[slice(*np.searchsorted(self.frames, [first, last + 1]))]

    def at(self, frame: int) -> "Rows":
        return self.between(frame, frame)


def read_ground_truth(path: Path, last_frame: int = MAX_FRAMES, visdrone: bool = False) -> Rows:
    """Read a gt.txt. Id -1 is a box without an identity. With ``visdrone``, ten columns have a class."""
    table = _read_table(path, last_frame, min_columns=6)
    if visdrone and table.values.shape[1] == 10 and _holds_classes(table):
        table.values[_is_region(table), 1] = -1
        _require_ids(table, lowest=-1)
        _require_boxes(table)
        return _to_rows(table, has_classes=True, by_id=True)
    return to_ground_truth(table)


def _is_region(table: NumberTable) -> np.ndarray:
    values = table.values
    if values.shape[1] != 10 or not (values[:, 7] > 0).any():
        return np.zeros(len(values), dtype=bool)
    return (values[:, 7] == IGNORED_REGION) & (values[:, 6] == 0)


def _without_regions(table: NumberTable) -> NumberTable:
    kept = ~_is_region(table)
    return NumberTable(table.path, table.values[kept], table.lines[kept])


def to_ground_truth(table: NumberTable) -> Rows:
    _require_ids(table, lowest=-1)
    _require_boxes(table)
    # Ten columns are MOT15's layout, whose 8th and 9th hold world coordinates.
    has_classes = table.values.shape[1] in (8, 9)
    return _to_rows(table, has_classes, has_visibility=has_classes, by_id=True)


def read_results(path: Path, last_frame: int = MAX_FRAMES, image_size: tuple[int, int] | None = None) -> Rows:
    table = _without_regions(_read_table(path, last_frame, min_columns=6))
    _require_ids(table, lowest=0)
    _require_boxes(table)
    return _to_rows(table, _holds_classes(table), by_id=True)


def read_detections(
    path: Path, last_frame: int = MAX_FRAMES, image_size: tuple[int, int] | None = None
) -> Rows:
    """Read a det.txt. Column 2 is ignored, and unusable boxes are left for the tracker to count."""
    table = _without_regions(_read_table(path, last_frame, min_columns=7))
    table.values[:, 1] = -1
    return _to_rows(table, _holds_classes(table))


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


def _read_table(path: Path, last_frame: int, min_columns: int) -> NumberTable:
    table, header = read_number_table(path, min_columns, max_columns=10)
    _require_column_order(path, header)
    frames = table.values[:, 0]
    table.refuse(frames != np.round(frames), 0, "frame {} is not a whole number")
    table.refuse((frames < 1) | (frames > last_frame), 0, f"frame {{}} is outside 1..{last_frame}")
    numbers, counts = np.unique(frames, return_counts=True)
    is_overfull = np.isin(frames, numbers[counts > MAX_BOXES_IN_FRAME])
    table.refuse(is_overfull, 0, f"frame {{}} has more than {MAX_BOXES_IN_FRAME} boxes")
    return table


def _require_column_order(path: Path, header: list[str]) -> None:
    """A header is optional, but one that announces another layout must not be read as ours."""
    for position, title in enumerate(header):
        name = re.sub(r"[^a-z0-9]", "", title.lower())
        expected = next((index for index, names in enumerate(_LEADING_NAMES) if name in names), position)
        is_world_coordinate = position >= 7 and name in ("x", "y")
        if name in _CORNER_NAMES or (expected != position and not is_world_coordinate):
            raise InputError(
                f"{path}: the header has {title.strip()!r} as column {position + 1}; "
                "the columns must start frame, id, left, top, width, height"
            )


def _require_ids(table: NumberTable, lowest: int) -> None:
    frames, ids = table.values[:, 0], table.values[:, 1]
    valid = (ids == np.round(ids)) & (ids >= lowest) & (ids < _MAX_ID)
    table.refuse(~valid, 1, f"id {{}} is not a whole number from {lowest} to 2^53")
    table.refuse(_is_repeated(frames, ids) & (ids >= 0), 1, "id {} appears a second time in its frame")


def _is_repeated(frames: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Which rows have the frame and id of an earlier one."""
    order = np.lexsort((ids, frames))
    repeated = np.zeros(len(ids), dtype=bool)
    repeated[order[1:]] = (frames[order[1:]] == frames[order[:-1]]) & (ids[order[1:]] == ids[order[:-1]])
    return repeated


def _require_boxes(table: NumberTable) -> None:
    for column, name in enumerate(("left", "top", "width", "height"), start=2):
        table.refuse(~np.isfinite(table.values[:, column]), column, f"the box's {name} is {{}}")


def _holds_classes(table: NumberTable) -> bool:
    """Column 8 is a class unless it is the first of three world coordinates."""
    values = table.values
    return values.shape[1] >= 8 and not (values.shape[1] == 10 and (values[:, 7:8] % 1 != 0).any())


def _to_rows(
    table: NumberTable, has_classes: bool, has_visibility: bool = False, by_id: bool = False
) -> Rows:
    values = table.values
    ones = np.ones(len(values))
    classes = values[:, 7] if has_classes else ones
    is_class = (classes == np.round(classes)) & (np.abs(classes) < 2**31)
    table.refuse(~is_class, 7, "class {} is not a whole number")
    if (classes > 0).any():
        table.refuse(
            (classes == 0) & ~_is_region(table), 7, "class {} beside other classes; they must count from 1"
        )
    visibility = values[:, 8] if has_visibility and values.shape[1] > 8 else ones
    boxes = np.hstack([values[:, 2:4], values[:, 2:4] + values[:, 4:6]])
    scores = values[:, 6] if values.shape[1] > 6 else ones
    rows = Rows(
        frames=values[:, 0].astype(np.int64),
        ids=values[:, 1].astype(np.int64),
        boxes=boxes,
        scores=scores,
        classes=np.maximum(classes, ~(has_classes & _is_region(table))).astype(np.int64),
        visibility=np.where(visibility < 0, 1.0, visibility),
        has_classes=bool(has_classes and (classes > 0).any()),
    )
    # A full ordering, so that the order of the file's rows never shows in a result.
    return rows[np.lexsort((rows.classes, *boxes.T, rows.ids if by_id else -scores, rows.frames))]
