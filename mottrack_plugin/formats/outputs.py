"""The one guard that decides which files a command may replace.

A command names its outputs and inputs before it starts work, and then writes as usual inside ``with guard``:
``atomic.replacing`` asks the guard again for each file, since a long run leaves time for things to change.
"""

import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from ..errors import InputError
from .output_record import RECORD_NAME, Entry, OutputRecord, hash_content, hash_names
from .partials import BusyError, remove_abandoned


@dataclass(frozen=True)
class FilesIn:
    """A folder from which every file with one of these suffixes is read, so a new one would be too."""

    folder: Path
    suffixes: Collection[str]

    def __call__(self) -> Iterator[Path]:
        return (each for each in self.folder.glob("*") if each.suffix.lower() in self.suffixes)


# A function stands for files too many to list unless need be.
Input = Path | Callable[[], Iterable[Path]]
# What an output is made from: paths, and names such as a shipped config's.
Origin = Sequence[Path | str]

_ADVICE = "choose another output, or replace it with --overwrite"
_active: ContextVar["OutputGuard | None"] = ContextVar("output_guard", default=None)


class OutputGuard:
    """Refuses, when it is made, any output that would replace a file that it must not.

    An input is never replaced. Another file is replaced only with ``overwrite``, or if we wrote it from the
    same origin and it has not changed. ``root`` holds one record for outputs in several folders below it.
    """

    def __init__(
        self,
        outputs: Mapping[Path, Origin],
        inputs: Iterable[Input] = (),
        overwrite: bool = False,
        root: Path | None = None,
    ) -> None:
        self._inputs, self._overwrite = list(inputs), overwrite
        self._root = root and _real(root)
        self._records: dict[Path, OutputRecord] = {}
        self._origins: dict[Path, bytes] = {}
        self._approved: dict[Path, object] = {}
        refusals = []
        for path, origin in outputs.items():
            names = (_real(each) if isinstance(each, Path) else each for each in origin)
            self._origins[_place(path)] = hash_names(names)
            try:
                self.check(path)
            except InputError as error:
                refusals.append(str(error))
        if refusals:
            # What --overwrite cannot mend comes first.
            first = min(refusals, key=lambda each: each.endswith(_ADVICE))
            raise InputError(first + f" ({len(refusals)} outputs are refused in all)" * (len(refusals) > 1))
        folders = {place.parent for place in self._origins}
        if busy := self._origins.keys() & set().union(*map(remove_abandoned, folders)):
            raise BusyError(min(busy))

    def __enter__(self) -> None:
        self._token = _active.set(self)

    def __exit__(self, *_: object) -> None:
        _active.reset(self._token)

    def check(self, path: Path) -> None:
        place = _place(path)
        state = _state(place)
        if place in self._approved:
            if self._approved[place] == state:
                return
            self._records.clear()  # Another run may have written it.
        if objection := self._objection(place, self._origins[place], self._overwrite):
            raise InputError(f"{path}: {objection}")
        self._approved[place] = state

    def has_written(self, path: Path) -> bool:
        """Whether this output is there as we wrote it, from the same origin."""
        place = _place(path)
        return place.is_file() and self._why_not_ours(place, self._origins[place]) is None

    def publish(self, partial: Path, path: Path) -> None:
        """Move a finished file into place. If that place has been taken meanwhile, both files are kept."""
        try:
            self.check(path)
        except InputError as error:
            raise InputError(f"{error}. The new file is {self.set_aside(partial, path, 'new')}") from error
        self._move(partial, _place(path), self._origins[_place(path)])

    def set_aside(self, partial: Path, path: Path, label: str) -> Path:
        """Keep ``partial`` as ``<stem>.<label><suffix>``, numbered if that file is not ours to replace."""
        origin = self._origins[_place(path)]
        self._records.clear()
        kept = next(
            each
            for each in numbered(path.with_stem(f"{path.stem}.{label}"))
            if _place(each) not in self._origins
            and not (_state(each) and self._objection(_place(each), origin, overwrite=False))
        )
        self._move(partial, _place(kept), origin)
        return kept

    def _move(self, partial: Path, place: Path, origin: bytes) -> None:
        entry = Entry(origin, hash_content(partial))
        partial.replace(place)
        self._record(place).add(place, entry)

    def _objection(self, place: Path, origin: bytes, overwrite: bool) -> str | None:
        if obstacle := _obstacle(place):
            return obstacle
        exists = os.path.lexists(place)
        doubt = self._why_not_ours(place, origin) if exists else None
        if _identity(place) in self._named_inputs or (doubt and _identity(place) in self._listed_inputs):
            verb = "overwrite this input" if exists else "be read as an input"
            return f"the result would {verb}; choose another output"
        if (_identity(place.parent), place.suffix.lower()) in self._input_folders:
            return f"the {place.suffix} files in this folder are inputs; choose another output"
        if doubt and not overwrite:
            return f"{doubt}; {_ADVICE}"
        return None

    def _why_not_ours(self, place: Path, origin: bytes) -> str | None:
        entry = self._record(place).find(place)
        if entry is None or place.is_symlink():
            return "exists already, and mottrack has no record of writing it"
        if not place.stat().st_mode & stat.S_IWUSR:
            return "has been made read-only"
        if entry.content != hash_content(place):
            return "has been changed since mottrack wrote it"
        return None if entry.origin == origin else "was written from another source"

    def _record(self, place: Path) -> OutputRecord:
        folder = self._root if self._root and place.is_relative_to(self._root) else place.parent
        if folder not in self._records:
            self._records[folder] = OutputRecord(folder)
        return self._records[folder]

    @cached_property
    def _named_inputs(self) -> set[object]:
        return {_identity(each) for each in self._inputs if isinstance(each, Path)}

    @cached_property
    def _listed_inputs(self) -> set[object]:
        return {_identity(path) for each in self._inputs if not isinstance(each, Path) for path in each()}

    @cached_property
    def _input_folders(self) -> set[tuple[object, str]]:
        folders = [each for each in self._inputs if isinstance(each, FilesIn)]
        return {(_identity(each.folder), suffix) for each in folders for suffix in each.suffixes}


def guard_file(
    path: Path, origin: Origin, inputs: Iterable[Input], overwrite: bool, suffixes: Sequence[str] = ()
) -> OutputGuard:
    """The guard of a command that writes one file, whose name must end in one of ``suffixes``, if any."""
    # mmengine reads no config whose name ends in .PY.
    suffix = path.suffix if ".py" in suffixes else path.suffix.lower()
    if suffixes and suffix not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    paths = [each for each in origin if isinstance(each, Path)]
    return OutputGuard({path: origin}, [*paths, *inputs], overwrite)


def guard_of(path: Path) -> OutputGuard | None:
    """The running command's guard, if ``path`` is one of its outputs."""
    guard = _active.get()
    return guard if guard is not None and _place(path) in guard._origins else None


def numbered(path: Path) -> Iterator[Path]:
    """``a.txt``, ``a-2.txt``, ``a-3.txt`` and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def _obstacle(place: Path) -> str | None:
    if place.name == RECORD_NAME:
        return "this name is kept for mottrack's record of its outputs"
    if place.exists() and not place.is_file():
        return "is a folder or a device, not a file; choose another output"
    folder = next(each for each in place.parents if os.path.lexists(each))
    if not folder.is_dir():
        return f"cannot be written, as {folder} is not a folder"
    return None if os.access(folder, os.W_OK) else f"cannot be written, as {folder} is read-only"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def _place(path: Path) -> Path:
    """What a rename would replace: links and ``..`` in the folders are followed, a last link is not."""
    return _real(path.parent) / path.name


def _identity(path: Path) -> object:
    """The same for every spelling of a file: links, hard links, and case where the disk ignores it."""
    try:
        found = path.stat()
    except OSError:
        return _real(path)
    # Some network drives number no files.
    return (found.st_dev, found.st_ino) if found.st_ino else _real(path)


def _state(path: Path) -> object:
    if not os.path.lexists(path):
        return None
    found = path.lstat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_mode
