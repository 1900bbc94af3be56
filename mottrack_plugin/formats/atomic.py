"""Files that appear whole or not at all."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

logger = logging.getLogger(__name__)

PARTIAL_FILES = ".*.partial"
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path, keep_interrupted: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside ``path``, which takes its place if the block succeeds.

    With ``keep_interrupted``, Ctrl-C leaves what was written as ``<stem>.interrupted<suffix>``.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        # Some file systems report a full disk only now, and a crash must not leave the new name empty.
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except KeyboardInterrupt:
        if keep_interrupted and partial.exists():
            kept = partial.replace(path.with_stem(f"{path.stem}.interrupted"))
            logger.warning("interrupted; the frames so far are in %s", kept)
        raise
    except OSError as error:
        if error.errno not in _OUT_OF_ROOM:
            raise
        raise OSError(f"{path}: not written, for lack of disk space. Earlier files are intact") from error
    finally:
        partial.unlink(missing_ok=True)
