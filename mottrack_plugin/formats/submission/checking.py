"""Every fault in a leaderboard zip. Unlike our readers this forgives nothing, as the server does not."""

import hashlib
import logging
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ...errors import InputError
from ..mot_text import MAX_FRAMES
from .layouts import Layout

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 2**29
MAX_FILES = 10_000
_COLUMNS = 10
_NAMES_SHOWN = 3


def find_faults(path: Path, layout: Layout, is_public: bool = False) -> list[str]:
    """One line for each fault; doubts are logged. A layout without names takes any ``v_*.txt``."""
    try:
        with zipfile.ZipFile(path) as archive:
            return list(_faults(archive, layout, is_public))
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: not a zip file") from error


def _faults(archive: zipfile.ZipFile, layout: Layout, is_public: bool) -> Iterator[str]:
    entries = [each for each in archive.infolist() if not each.is_dir()]
    if not 0 < len(entries) <= MAX_FILES:
        yield f"the zip holds {len(entries)} files"
        return
    names = [each.filename for each in entries]
    layout = _layout_of(names, layout)
    lengths = {member: length for video, length in layout.lengths.items() for member in layout.members(video)}
    by_file_name = {_as_path(member).name.lower(): member for member in lengths}
    meant = {name: by_file_name.get(_as_path(name).name.lower()) for name in names}
    yield from _name_faults(meant, layout.folder)
    yield from (f"{name}: is in the zip {count} times" for name, count in Counter(names).items() if count > 1)
    yield from (f"{member}: is missing" for member in lengths if member not in meant.values())

    _warn_of_empty([each.filename for each in entries if meant[each.filename] and not each.file_size])
    digests = {}
    for entry in entries:
        if (member := meant[entry.filename]) is None:
            continue
        if entry.file_size > MAX_FILE_BYTES:
            yield f"{entry.filename}: is larger than {MAX_FILE_BYTES // 2**20} MiB"
            continue
        try:
            content = archive.read(entry)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            yield f"{entry.filename}: cannot be unpacked ({error})"
            continue
        if content:
            digests[member] = hashlib.sha256(content).digest()
        yield from (f"{entry.filename}, {fault}" for fault in _text_faults(content, lengths[member]))
    yield from _copy_faults(digests, layout, is_public)


def _layout_of(names: list[str], layout: Layout) -> Layout:
    """The variant of the benchmark's layout that the zip goes for."""
    if not layout.lengths:
        return Layout(dict.fromkeys(each.stem for each in map(_as_path, names) if each.match("v_*.txt")))
    if layout.folder and all(len(each.parts) == 1 for each in map(_as_path, names)):
        logger.warning(
            "the files are at the zip's root, and the benchmark's instructions put them in the folder %s. "
            "Others upload them like this, but we could not confirm that the server takes it",
            layout.folder,
        )
        return replace(layout, folder="")
    return layout


def _warn_of_empty(names: list[str]) -> None:
    if names:
        shown = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
        subject = f"{shown} is empty" if len(names) == 1 else f"{len(names)} files are empty ({shown})"
        logger.warning("%s; every object in such a sequence will count as missed", subject)


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _name_faults(meant: dict[str, str | None], folder: str) -> Iterator[str]:
    misplaced: Counter[str] = Counter()
    for name, member in meant.items():
        if member is None:
            yield f"{name}: is not one of this benchmark's files"
            continue
        file_name = _as_path(name).name
        if file_name != _as_path(member).name:
            yield f"{name}: must be named {_as_path(member).name}; letter case counts"
        if (place := name.removesuffix(file_name)) != folder:
            misplaced[place] += 1
    for place, count in misplaced.items():
        found, wanted = (f"in the folder {each}" if each else "at the zip's root" for each in (place, folder))
        yield f"{count} files are {found}; they must be {wanted}"


def _text_faults(content: bytes, length: int | None) -> list[str]:
    """The first line with each kind of fault, and how many more have it."""
    first: dict[str, str] = {}
    counts: Counter[str] = Counter()
    seen: set[tuple[float, float]] = set()
    for number, line in enumerate(content.splitlines(), start=1):
        for kind, value in _row_faults(line, length or MAX_FRAMES, seen):
            counts[kind] += 1
            first.setdefault(kind, f"line {number}: {kind.format(value)}")
    return [
        text + (f" (and {counts[k] - 1} more lines)" if counts[k] > 1 else "") for k, text in first.items()
    ]


def _row_faults(line: bytes, length: int, seen: set[tuple[float, float]]) -> Iterator[tuple[str, object]]:
    if line.startswith(b"\xef\xbb\xbf"):
        yield "starts with a byte order mark", None
        line = line[3:]
    if not line.strip():
        yield "is blank", None
        return
    fields = line.split(b",")
    if len(fields) != _COLUMNS:
        yield "has {} comma-separated values, not 10", len(fields)
    if len(fields) < 6:
        return
    try:
        values = list(map(float, fields))
    except ValueError:
        yield "{!r} is not all numbers", line[:60].decode(errors="replace")
        return
    if not all(map(math.isfinite, values)):
        yield "has a number that is not finite (nan or inf)", None
        return
    frame, track, _, _, width, height = values[:6]
    if frame % 1 or not 1 <= frame <= length:
        yield f"frame {{:.12g}} is not a whole number in 1..{length}", frame
    if track % 1 or track < 0:
        yield "id {:.12g} is not a whole number from 0", track
    if (frame, track) in seen:
        yield "id {:.12g} is repeated in its frame", track
    seen.add((frame, track))
    if min(width, height) <= 0:
        yield "the box has a width or height of {:.12g}", min(width, height)
    if len(values) > 7 and values[7] > 1:
        yield "column 8 is {:.12g}; it must be -1, not a class", values[7]


def _copy_faults(digests: dict[str, bytes], layout: Layout, is_public: bool) -> Iterator[str]:
    """MOT17's three files for a video are all copies (private), or all runs of their own (public)."""
    files = {v: [digests[each] for each in layout.members(v) if each in digests] for v in layout.lengths}
    differing = [video for video, each in files.items() if len(set(each)) > 1]
    if is_public or differing:
        why = "" if is_public else f", though {differing[0]}'s differ"
        for video, each in files.items():
            if len(set(each)) < len(each):
                yield f"{video}: its files are copies{why}; public results must be three runs of their own"
