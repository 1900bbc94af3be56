"""Several sources in one run, each under a name of its own, and the files that tracking them writes."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from .outputs import Origin, numbered
from .sequence import Sequence
from .sources import PUBLIC, Source, find_sources, with_boxes


def find_all_sources(
    paths: Iterable[Path], detections: str | None = None, births: str | None = None
) -> list[Source]:
    """``find_sources`` for several paths. In a folder of boxes, a source's file has its result's name."""
    public = [each if each == PUBLIC else None for each in (detections, births)]
    # A source that is given twice, under any spelling, is tracked once.
    found = {
        (_location(each).resolve(), each.name): each for path in paths for each in find_sources(path, *public)
    }
    sources = list(found.values())
    names = _distinct_names(sources)
    return with_boxes(
        [(name, each.footage) for name, each in zip(names, sources, strict=True)], detections, births
    )


def result_paths(source: Source, folder: Path, with_video: bool) -> tuple[Path, Path | None]:
    """The text file, and the overlay if one is wanted."""
    return folder / f"{source.name}.txt", folder / f"{source.name}.mp4" if with_video else None


def planned_results(sources: Iterable[Source], folder: Path, with_video: bool) -> dict[Path, Origin]:
    """Every file that tracking ``sources`` writes, with what it is made from."""
    return {
        path: [_location(each)]
        for each in sources
        for path in filter(None, result_paths(each, folder, with_video))
    }


def _location(source: Source) -> Path:
    footage = source.footage
    return footage.root if isinstance(footage, Sequence) else footage.path


def _as_typed(source: Source) -> Path:
    return Path(os.path.abspath(_location(source)))  # noqa: PTH100 (a link keeps its own name)


def _distinct_names(sources: list[Source]) -> list[str]:
    """A name that is shared gains what tells its sources apart. The order of the sources does not matter."""
    groups: dict[str, list[int]] = {}
    for index in sorted(range(len(sources)), key=lambda index: _as_typed(sources[index])):
        groups.setdefault(_folded(sources[index].name), []).append(index)
    names = [each.name for each in sources]
    taken = {name for name, group in groups.items() if len(group) == 1}
    for group in (each for each in groups.values() if len(each) > 1):
        for index, name in zip(group, _longer_names([sources[index] for index in group]), strict=True):
            free = (each.stem for each in numbered(Path(f"{name}.txt")) if _folded(each.stem) not in taken)
            names[index] = next(free)
            taken.add(_folded(names[index]))
    return names


def _longer_names(namesakes: list[Source]) -> list[str]:
    """``cam1-video`` by the folders that differ; within one folder, ``video-avi`` by the suffix."""
    paths = list(map(_as_typed, namesakes))
    shared = set.intersection(*(set(enumerate(path.parent.parts)) for path in paths))
    prefixes = [
        [part for depth, part in enumerate(path.parent.parts) if depth and (depth, part) not in shared]
        for path in paths
    ]
    names = [
        "-".join([*prefix, each.name]).lstrip(".") for prefix, each in zip(prefixes, namesakes, strict=True)
    ]
    counts = Counter(map(_folded, names))
    has_suffixes = len({path.suffix.lower() for path in paths}) > 1
    return [
        name + path.suffix.replace(".", "-") if has_suffixes and counts[_folded(name)] > 1 else name
        for name, path in zip(names, paths, strict=True)
    ]


def _folded(name: str) -> str:
    """macOS and Windows take names that differ by case, or by how an accent is stored, for one file."""
    return unicodedata.normalize("NFC", name).casefold()
