"""Converted models on disk, so that a conversion is paid for once."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import torch

from ..formats.atomic import replacing
from ..formats.partials import remove_abandoned

logger = logging.getLogger(__name__)

_MAX_ENTRIES = 8
_CHECK_BYTES = hashlib.sha256().digest_size


def cached(origins: Iterable[bytes], convert: Callable[[], bytes]) -> bytes:
    """What ``convert`` gives. ``origins`` must hold everything that this depends on.

    An entry starts with a hash of its origins and its content, so a damaged or misplaced one is never
    served. Where the cache cannot be written, every call converts.
    """
    key = hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in origins)).digest()
    path = Path(torch.hub.get_dir()) / "mottrack" / f"{key.hex()}.model"
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:_CHECK_BYTES] == hashlib.sha256(key + stored[_CHECK_BYTES:]).digest():
            return stored[_CHECK_BYTES:]
    content = convert()
    try:
        with replacing(path) as partial:
            partial.write_bytes(hashlib.sha256(key + content).digest() + content)
        remove_abandoned(path.parent)
        entries = sorted(path.parent.glob(f"{'[0-9a-f]' * len(path.stem)}.model"), key=os.path.getmtime)
        for oldest in entries[:-_MAX_ENTRIES]:
            oldest.unlink(missing_ok=True)
    except OSError as error:
        logger.warning("the converted model could not be cached (%s); set TORCH_HOME to a folder", error)
    return content
