"""Delimited text to a table of numbers, with the line that each row came from."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError

# A spreadsheet's #N/A or #REF! starts a damaged row, not a comment.
_COMMENT = re.compile(r"#(?![A-Z]+[/!?])")


@dataclass(frozen=True)
class NumberTable:
    """``values`` (N, columns) and their ``lines`` (N,) in the file at ``path``."""

    path: Path
    values: np.ndarray
    lines: np.ndarray
    unit: str = "line"

    def refuse(self, bad: np.ndarray, column: int, cause: str) -> None:
        """Raise for the first row where ``bad`` holds; ``{}`` in the cause is its value in ``column``."""
        if bad.any():
            row = int(bad.argmax())
            value = f"{self.values[row, column]:.12g}"
            raise InputError(f"{self.path}, {self.unit} {self.lines[row]}: {cause.format(value)}")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_number_table(path: Path, min_columns: int, max_columns: int) -> tuple[NumberTable, list[str]]:
    """Read rows of equal length. Also returns the header's names, if the file has one."""
    values, lines = array("d"), array("q")
    header: list[str] = []
    columns = min_columns
    for number, fields in _split_lines(path):
        if not lines and not any(map(_is_number, fields)):
            header = fields
            continue
        where = f"{path}, line {number}"
        if not lines:
            columns = len(fields)
        if not min_columns <= len(fields) <= max_columns:
            raise InputError(f"{where}: {len(fields)} values; a row has {min_columns} to {max_columns}")
        if len(fields) != columns:
            raise InputError(f"{where}: {len(fields)} values, but line {lines[0]} has {columns}")
        try:
            values.extend(map(float, fields))
        except ValueError:
            culprit = next(field for field in fields if not _is_number(field))
            raise InputError(f"{where}: {culprit[:40]!r} is not a number such as 12 or 12.5") from None
        lines.append(number)
    if header and not lines and not min_columns <= len(header) <= max_columns:
        raise InputError(f"{path}: holds text, but no rows of numbers")
    return NumberTable(path, np.array(values).reshape(-1, columns), np.array(lines)), header


def _split_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        line = line.replace('"', "").strip().rstrip(",; \t")
        if not line or _COMMENT.match(line):
            continue
        # With semicolons or tabs between the values, a comma is no separator.
        separator = next((mark for mark in ";\t," if mark in line), None)
        if separator == "\t" and re.search(r",\s|\s,", line):
            separator = ","
        yield number, line.split(separator)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
