"""A file's columns by their roles: as its header names them, or else in MOTChallenge's order."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import InputError
from .column_names import roles_of
from .text_table import TextTable, is_title, read_table, split_cells

Kind = Literal["ground truth", "detections", "results"]

MOT_ORDER = ("frame", "id", "x", "y", "width", "height", "score", "class", "visibility")
MOT_WIDTH = 10
_BOX_END = MOT_ORDER.index("score")
# A frame and a box take five names; a title or a comment seldom has more than two of them.
_FEWEST_KNOWN_NAMES = 4
_AXES = (("left", "right", "center_x", "x", "width"), ("top", "bottom", "center_y", "y", "height"))
_EXAMPLES = (
    "Name the columns as in frame,id,left,top,width,height,score,class; "
    "the box may also be x1,y1,x2,y2 or cx,cy,w,h"
)


@dataclass(frozen=True)
class Columns:
    """``values`` (N,) by role. ``class_names`` (N,) are there instead of a class column that holds text.

    ``unnamed_width`` is the number of columns, where their order alone gave their roles.
    ``unit`` is what ``lines`` counts.
    """

    path: Path
    lines: np.ndarray
    values: dict[str, np.ndarray]
    class_names: list[str] = field(default_factory=list)
    unnamed_width: int | None = None
    unit: str = "line"

    @property
    def names_the_corner(self) -> bool:
        """A bare x and y, like no header at all, leave open which point of the box they are."""
        return any(role in self.values for role in ("left", "right", "center_x"))

    def boxes(self) -> np.ndarray:
        """The corners x1, y1, x2, y2 (N, 4)."""
        with np.errstate(invalid="ignore", over="ignore"):
            (x1, x2), (y1, y2) = (self._edges(*axis) for axis in _AXES)
        return np.column_stack([x1, y1, x2, y2])

    def _edges(
        self, low: str, high: str, center: str, point: str, size: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """A box's two edges along one axis, from the two values that the file has."""
        values, start = self.values, low if low in self.values else point
        if size not in values:
            return values[start], values[high]
        if center in values:
            return values[center] - values[size] / 2, values[center] + values[size] / 2
        if high in values:
            return values[high] - values[size], values[high]
        return values[start], values[start] + values[size]


def read_columns(path: Path, kind: Kind) -> Columns:
    above, table = read_table(path)
    titles = _find_header(above, table)
    if titles is None and table.body and _is_pandas_numbering(table.body[0]):
        return _by_position(_without_pandas_numbering(table), kind)
    if titles is None:
        if not table.body and any(map(is_title, above)):
            raise InputError(f"{path}: holds text, but no rows of numbers")
        return _by_position(table, kind)
    named, roles = replace(table, named_columns=len(titles)), roles_of(titles)
    if named.width == len(titles):
        return _by_name(named, titles, roles, kind)
    if _is_in_mot_order(roles) and not _starts_with_row_numbers(table, len(titles)):
        return _by_position(table, kind)
    where = f"{path}, line {table.first_line}"
    raise InputError(f"{where}: {table.width} values, but the header has {len(titles)} names")


def _find_header(above: list[str], table: TextTable) -> list[str] | None:
    """The last line with known names, also as a comment, or else a line with a word for each column."""
    for line in reversed(above):
        titles = _titles(line)
        roles = roles_of(titles)
        known = sum(role not in (None, "unneeded") for role in roles)
        if known >= _FEWEST_KNOWN_NAMES and (is_title(line) or 2 * known > len(list(filter(None, titles)))):
            return titles
    last = next(filter(is_title, reversed(above)), "")
    is_prose = bool(table.body) and not set(last) & set(",;\t|") and bool(set(table.body[0]) & set(",;\t|"))
    titles = _titles(last)
    return titles if len(list(filter(None, titles))) >= _BOX_END - 1 and not is_prose else None


def _titles(line: str) -> list[str]:
    """``numpy.savetxt`` writes the header as a comment, and people put "columns:" before it."""
    if not is_title(line):
        line = line.lstrip("# ").rpartition(":")[2]
    return [title.strip() for title in split_cells(line, named_columns=1)]


def _is_pandas_numbering(line: str) -> bool:
    """pandas heads columns that have no names with 0, 1, 2 and so on."""
    cells = split_cells(line)
    return cells == [str(number) for number in range(len(cells))]


def _without_pandas_numbering(table: TextTable) -> TextTable:
    body = table.body[1:]
    if table.body[0].startswith(","):
        body = [line.partition(",")[2] for line in body]
    return TextTable(table.path, body, table.first_line + 1)


def _is_in_mot_order(roles: list[str | None]) -> bool:
    plain = [{"left": "x", "top": "y", "flag": "score"}.get(role or "", role) for role in roles]
    return len(plain) >= _BOX_END and tuple(plain) == MOT_ORDER[: len(plain)]


def _starts_with_row_numbers(table: TextTable, names: int) -> bool:
    """R, and a pandas table that was printed, have no name above their row numbers."""
    return table.width == names + 1 and bool((np.diff(table.numbers([0])[:, 0]) == 1).all())


def _by_position(table: TextTable, kind: Kind) -> Columns:
    advice = ". For other columns, add a header that names them"
    table.require_width(_BOX_END + (kind == "detections"), MOT_WIDTH, advice)
    width = table.width or _BOX_END
    values = dict(zip(MOT_ORDER, table.numbers(range(width)).T, strict=False))
    return Columns(table.path, table.lines, values, unnamed_width=width)


def _by_name(table: TextTable, titles: list[str], roles: list[str | None], kind: Kind) -> Columns:
    _require_roles(table.path, titles, roles, kind)
    # Ground truth often calls its flag conf or score, as both stand in column 7.
    spare = "score" if kind == "ground truth" else "flag"
    if {"score", "flag"} <= {*roles}:
        roles = ["unneeded" if role == spare else role for role in roles]
    roles = ["score" if role == "flag" else role for role in roles]
    needed = ["frame", "score" if kind == "detections" else "id", *_box_roles(roles)]
    optional = ["score", "class", *(("visibility", "ignored") if kind == "ground truth" else ())]
    places = {
        role: at
        for at, role in enumerate(roles)
        if role and (role in needed or (role in optional and not table.is_empty(at)))
    }
    for role in places:
        if roles.count(role) > 1:
            twins = " and ".join(repr(titles[at]) for at, each in enumerate(roles) if each == role)
            raise InputError(f"{table.path}: the header's {twins} mean the same; rename or remove one")
    _require_known_names(table, titles, roles, kind)
    has_names = "class" in places and not table.holds_numbers(places["class"])
    names = table.texts(places.pop("class")) if has_names else []
    values = dict(zip(places, table.numbers([*places.values()]).T, strict=True))
    return Columns(table.path, table.lines, values, names)


def _box_roles(roles: list[str | None]) -> list[str]:
    """Two roles for each axis. Corners come first: beside them, width and height may be the image's."""
    chosen: list[str] = []
    for low, high, center, point, size in _AXES:
        pairs = ((low, high), (low, size), (center, size), (high, size), (point, high), (point, size))
        chosen += next((pair for pair in pairs if all(role in roles for role in pair)), ())
    return chosen


def _require_roles(path: Path, titles: list[str], roles: list[str | None], kind: Kind) -> None:
    has = {
        "the frame": "frame" in roles,
        "the id": "id" in roles or kind == "detections",
        "a whole box": len(_box_roles(roles)) == 2 * len(_AXES),
    }
    if missing := [what for what, is_there in has.items() if not is_there]:
        unknown = ", ".join(repr(title[:40]) for title, role in zip(titles, roles, strict=True) if not role)
        detail = f" (unknown: {unknown[:200]})" if unknown else ""
        raise InputError(f"{path}: the header does not name {' or '.join(missing)}{detail}. {_EXAMPLES}")


def _require_known_names(table: TextTable, titles: list[str], roles: list[str | None], kind: Kind) -> None:
    """An unknown column is skipped, unless it may be the score, flag or class that the header lacks."""
    for at, role in enumerate(roles):
        if role is not None or not table.body or not table.holds_numbers(at):
            continue
        place = MOT_ORDER[at] if _BOX_END <= at < len(MOT_ORDER) else None
        if kind == "detections" and "score" not in roles:
            meant = "score"
        elif place in roles or place not in ("score", "class"):
            continue
        else:
            values = np.unique(table.numbers([at]))
            is_flag = place == "score" and kind == "ground truth" and values.tolist() == [0, 1]
            is_class = place == "class" and len(values) > 1 and values[0] >= 0 and not (values % 1).any()
            if not (is_flag or is_class):
                continue
            meant = "flag" if is_flag else "class"
        raise InputError(
            f"{table.path}: the header's {titles[at][:40]!r} is unknown, and no column is named {meant}. "
            f"If it is the {meant}, name it so; if not, name it 'unused'"
        )
