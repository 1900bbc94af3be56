"""A folder's hidden record of which files we wrote, and from what.

A line holds three hashes, of a file's name, its source and its content, so no local path is passed on with
the folder. Lines are only appended, which needs no lock, and a name's last line counts. Damage can only make
us forget a file, which is then protected like anyone else's.
"""

import hashlib
import logging
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

logger = logging.getLogger(__name__)

RECORD_NAME = ".mottrack-outputs"
_DIGITS = 32
_LINE = re.compile(b" ".join([b"([0-9a-f]{%d})" % _DIGITS] * 3) + rb"\s*$", re.MULTILINE)


class Entry(NamedTuple):
    origin: bytes
    content: bytes


def hash_names(names: Iterable[str | Path]) -> bytes:
    return hashlib.sha256(b"\0".join(map(os.fsencode, names))).hexdigest()[:_DIGITS].encode()


def hash_content(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS].encode()


class OutputRecord:
    """What ``folder``'s record said when it was read, about files in and below that folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / RECORD_NAME
        self._entries: dict[bytes, Entry] = {}
        with suppress(OSError):
            lines = _LINE.findall(self._path.read_bytes()) if self._path.is_file() else []
            self._entries = {name: Entry(origin, content) for name, origin, content in lines}

    def find(self, path: Path) -> Entry | None:
        return self._entries.get(self._key(path))

    def add(self, path: Path, entry: Entry) -> None:
        if self.find(path) == entry:
            return
        self._entries[self._key(path)] = entry
        try:
            if self._path.is_symlink():
                self._path.unlink()  # As in a folder copied as links; the original's record is not ours.
            with self._path.open("ab") as file:
                file.write(b" ".join([self._key(path), *entry]) + b"\n")
        except OSError as error:
            logger.warning(
                "%s: %s, so replacing %s later will need --overwrite", self._path, error.strerror, path.name
            )

    def _key(self, path: Path) -> bytes:
        return hash_names(path.relative_to(self._path.parent).parts)
