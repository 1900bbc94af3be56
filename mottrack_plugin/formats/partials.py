"""The hidden files that exist while an output is written, and clearing up after a killed writer.

A writer holds a lock for as long as it lives. Unlike a process id, that means the same on every machine and
in every container that shares the folder. The lock has a file of its own, as SMB bars writes to a locked one.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..errors import InputError

_HIDDEN = re.compile(r"\.(.+)\.(?:\d+|lock)\.partial", re.DOTALL)


class BusyError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: another run is writing this file; wait for it, or choose another output")


def partial_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


@contextmanager
def sole_writer(path: Path, wait: bool) -> Iterator[bool]:
    """Keep other writers from ``path``. Yields ``False`` on a system that has no locks."""
    lock = _lock_of(path)
    while True:
        with lock.open("ab") as file:
            try:
                is_locked = _lock(file, wait)
            except BlockingIOError:
                raise BusyError(path) from None
            if _is_removed(file, lock):
                continue
            try:
                yield is_locked
            finally:
                if sys.platform == "win32":
                    file.close()  # An open file cannot be removed there.
                with suppress(OSError):
                    lock.unlink()
            return


def remove_abandoned(folder: Path) -> set[Path]:
    """Remove what killed writers left in ``folder``. Returns the files that live ones are writing."""
    hidden = defaultdict(list)
    for each in folder.glob(".*.partial"):
        if match := _HIDDEN.fullmatch(each.name):
            hidden[folder / match[1]].append(each)
    busy = set()
    for path, files in hidden.items():
        if not path.suffix and _lock_of(path) not in files:
            continue  # Such as someone else's .backup.2024.partial.
        try:
            # What another account left may not be ours to remove.
            with suppress(PermissionError), sole_writer(path, wait=False) as is_locked:
                for each in set(files) - {_lock_of(path)} if is_locked else ():
                    each.unlink(missing_ok=True)
        except BusyError:
            busy.add(path)
    return busy


def _lock_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock.partial")


def _lock(file: IO[bytes], wait: bool) -> bool:
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        raise
    except (ImportError, OSError):
        return False
    return True


def _is_removed(file: IO[bytes], lock: Path) -> bool:
    """The previous holder removes its file, and a lock on a removed file keeps nobody out."""
    try:
        return not os.path.samestat(os.fstat(file.fileno()), lock.stat())
    except FileNotFoundError:
        return True
