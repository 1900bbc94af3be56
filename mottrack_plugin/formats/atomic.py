"""Files that appear whole or not at all."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .outputs import OutputGuard, guard_of, numbered
from .partials import partial_of, sole_writer

logger = logging.getLogger(__name__)

PARTIAL_FILES = ".*.partial"
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _DiskFullError(OSError):
    pass


@contextmanager
def replacing(path: Path, keep_interrupted: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside ``path``, which takes its place if the block succeeds.

    ``keep_interrupted`` is for a file that grows as the work goes on: a signal or an error then leaves what
    was written as ``<stem>.interrupted<suffix>``. The running command's guard has the last word on both.
    """
    guard = guard_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_of(path)
    # With the work still ahead, a refusal costs nothing; with the work done, waiting costs little.
    is_work_ahead = keep_interrupted and guard is not None
    with sole_writer(path, wait=not is_work_ahead):
        if guard is not None and is_work_ahead:
            guard.check(path)
        try:
            with _naming_a_full_disk(path):
                yield partial
                # Some file systems report a full disk only now, and a crash must not leave the name empty.
                with partial.open("r+b") as file:
                    os.fsync(file.fileno())
                if guard is None:
                    partial.replace(path)
                else:
                    guard.publish(partial, path)
        except _DiskFullError:
            raise  # The file may end anywhere, so it is not worth keeping.
        except BaseException:
            if keep_interrupted and partial.exists() and partial.stat().st_size:
                logger.warning("interrupted; the frames so far are in %s", _keep(partial, path, guard))
            raise
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def _naming_a_full_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _OUT_OF_ROOM:
            raise
        message = f"{path}: not written, for lack of disk space. Earlier files are intact"
        raise _DiskFullError(message) from error


def _keep(partial: Path, path: Path, guard: OutputGuard | None) -> Path:
    if guard is not None:
        return guard.set_aside(partial, path, "interrupted")
    names = numbered(path.with_stem(f"{path.stem}.interrupted"))
    return partial.replace(next(each for each in names if not os.path.lexists(each)))
