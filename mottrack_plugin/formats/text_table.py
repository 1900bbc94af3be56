"""Delimited text to a table of numbers, with the line that each row came from."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError

# A spreadsheet's #N/A or #REF! starts a damaged row, not a comment.
_COMMENT = re.compile(r"\s*\"?#(?![A-Z]+[/!?]|#+[,;\t])")
_BLANK = re.compile(r'[\s,;|"\x1a]*$')
# Every row holds a box, whereas a title has at most a stray number or two.
_FEWEST_NUMBERS_IN_ROW = 4


@dataclass(frozen=True)
class NumberTable:
    """``values`` (N, columns) and their ``lines`` (N,) in the file at ``path``."""

    path: Path
    values: np.ndarray
    lines: np.ndarray
    unit: str = "line"

    def __getitem__(self, rows: np.ndarray) -> "NumberTable":
        return NumberTable(self.path, self.values[rows], self.lines[rows], self.unit)

    def refuse(self, bad: np.ndarray, column: int, cause: str) -> None:
        """Raise for the first row where ``bad`` holds; ``{}`` in the cause is its value in ``column``."""
        if bad.any():
            row = int(bad.argmax())
            value = f"{self.values[row, column]:.12g}"
            raise InputError(f"{self.path}, {self.unit} {self.lines[row]}: {cause.replace('{}', value)}")


@dataclass(frozen=True)
class TextTable:
    """The ``body`` of a file: its lines from the first row on, which is line ``first_line``.

    Under a header of ``named_columns`` names, an empty cell at either end of a row keeps its place.
    """

    path: Path
    body: list[str]
    first_line: int
    named_columns: int = 0

    @cached_property
    def _clean_values(self) -> np.ndarray | None:
        """NumPy's parser is several times faster than ours, but takes only lines of nothing but numbers."""
        if not self.body:
            return np.zeros((0, self.named_columns))
        with suppress(ValueError):
            values = np.loadtxt(self.body, delimiter=_separator(self.body[0]), comments=None, ndmin=2)
            # It skips empty lines, after which the line numbers would be wrong.
            if values.shape == (len(self.body), self.width):
                return values
        return None

    @cached_property
    def _cells(self) -> dict[int, list[str]]:
        rows: dict[int, list[str]] = {}
        width = 0
        for number, line in enumerate(self.body, start=self.first_line):
            if _BLANK.match(line) or _COMMENT.match(line):
                continue
            cells = split_cells(line, self.named_columns)
            width = width or len(cells)
            if len(cells) != width:
                where = f"{self.path}, line {number}"
                raise InputError(f"{where}: {len(cells)} values, but line {self.first_line} has {width}")
            rows[number] = cells
        return rows

    @property
    def width(self) -> int:
        return len(split_cells(self.body[0], self.named_columns)) if self.body else self.named_columns

    @property
    def lines(self) -> np.ndarray:
        if self._clean_values is None:
            return np.array(list(self._cells))
        return self.first_line + np.arange(len(self.body))

    def require_width(self, fewest: int, most: int, advice: str = "") -> None:
        if self.body and not fewest <= self.width <= most:
            allowed = fewest if fewest == most else f"{fewest} to {most}"
            where = f"{self.path}, line {self.first_line}"
            raise InputError(f"{where}: {self.width} values; a row has {allowed}{advice}")

    def texts(self, column: int) -> list[str]:
        return [" ".join(cells[column].split()) for cells in self._cells.values()]

    def holds_numbers(self, column: int) -> bool:
        return self._clean_values is not None or any(map(is_number, self.texts(column)))

    def is_empty(self, column: int) -> bool:
        return self._clean_values is None and not any(self.texts(column))

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """The values (N, columns)."""
        if not self.body:
            return np.zeros((0, len(columns)))
        if self._clean_values is not None:
            return self._clean_values[:, columns]
        try:
            return np.array([[float(cells[at]) for at in columns] for cells in self._cells.values()])
        except ValueError:
            cells = ((line, at, row[at].strip()) for line, row in self._cells.items() for at in columns)
            line, column, cell = next(each for each in cells if not is_number(each[2]))
            raise InputError(f"{self.path}, line {line}: {_why_no_number(cell, column)}") from None


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text, as it has zero bytes; save it as UTF-8")
    return text


def read_table(path: Path) -> tuple[list[str], TextTable]:
    """The lines above the first row (titles, comments, a header), and the table from there on."""
    lines = read_text(path).rstrip("\n").split("\n")
    first = next((index for index, line in enumerate(lines) if _is_row(line)), len(lines))
    return lines[:first], TextTable(path, lines[first:], first + 1)


def is_title(line: str) -> bool:
    """Whether a line above the first row is anything but blank or a comment."""
    return not (_BLANK.match(line) or _COMMENT.match(line))


def split_cells(line: str, named_columns: int = 0) -> list[str]:
    """A line's cells. Empty ones at its ends are dropped, unless they lie in the named columns."""
    line = line if named_columns else line.strip().lstrip(",;|")
    separator = _separator(line)
    if '"' in line:
        # The csv module refuses a cell longer than its limit; such a line is no row in any case.
        kept = line.strip(" ")[: csv.field_size_limit()]
        cells = next(csv.reader([kept], delimiter=separator or " ", skipinitialspace=True))
        # A spreadsheet that took the whole line for one cell saves it in quotes.
        if not any(cells[1:]):
            return split_cells(cells[0].replace('"', ""), named_columns)
    else:
        cells = line.rstrip(",; \t").split(separator)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells + [""] * (named_columns - len(cells))


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _separator(line: str) -> str | None:
    """The most frequent one, as a decimal comma or a name's semicolon is rarer. ``None`` is for spaces."""
    line = line.strip().rstrip(",; \t")
    if re.search(r",\s*\t|\t\s*,", line):
        return ","
    mark = max(";\t|,", key=line.count)
    return mark if mark in line else None


def _is_row(line: str) -> bool:
    if not is_title(line):
        return False
    # Split at every separator, so that a damaged first row is refused and not skipped as a title.
    is_numeric = [is_number(part) for part in re.split(r"[\s,;|\"']+", line) if part]
    return sum(is_numeric) >= min(_FEWEST_NUMBERS_IN_ROW, len(is_numeric) / 2 + 1) or all(is_numeric)


def _why_no_number(cell: str, column: int) -> str:
    if not cell:
        return f"column {column + 1} is empty"
    has_comma = is_number(re.sub(r"[,.\s']", "", cell))
    advice = "; save the file with a decimal point and no thousands separator" if has_comma else ""
    return f"{cell[:40]!r} is not a number such as 12 or 12.5{advice}"
