"""Several sources in one run, each under a name of its own."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ..errors import Failures
from .addresses import locate
from .outputs import numbered
from .sources import PUBLIC, Remote, Source, open_part, parts_of, require_a_file_each, with_boxes


def find_all_sources(
    given: Iterable[str | Path | int],
    detections: str | Path | None = None,
    births: str | Path | None = None,
    failures: Failures | None = None,
) -> list[Source | Remote]:
    """``find_sources`` for several paths, addresses and cameras. In a folder of boxes, a source's file has
    its result's name. With ``failures``, a source that cannot be opened is noted there and left out."""
    noting = nullcontext if failures is None else failures.noting
    # A source that is given twice, under any spelling, is tracked once.
    files: dict[object, Source] = {}
    remotes: dict[object, Remote] = {}
    for each in given:
        with noting():
            if not isinstance(place := locate(each), Path):
                remotes[place] = Remote(place.name, place)
                continue
            for part in parts_of(place):
                with noting():
                    found = open_part(part, PUBLIC in (detections, births))
                    files |= {(source.location.resolve(), source.name): source for source in found}
    names = _distinct_names(list(files.values()))
    taken = set(map(_folded, names))
    names += [_free_name(each.name, taken) for each in remotes.values()]
    require_a_file_each(len(names), detections, births)
    sources: list[Source | Remote] = []
    unnamed: list[Source | Remote] = [*files.values(), *remotes.values()]
    for name, source in zip(names, unnamed, strict=True):
        with noting():
            sources.append(with_boxes(replace(source, name=name), detections, births))
    return sources


def _free_name(name: str, taken: set[str]) -> str:
    """It is added to those ``taken``."""
    name = next(each.stem for each in numbered(Path(f"{name}.txt")) if _folded(each.stem) not in taken)
    taken.add(_folded(name))
    return name


def _as_typed(source: Source) -> Path:
    return Path(os.path.abspath(source.location))  # noqa: PTH100 (a link keeps its own name)


def _distinct_names(sources: list[Source]) -> list[str]:
    """A name that is shared gains what tells its sources apart. The order of the sources does not matter."""
    groups: dict[str, list[int]] = {}
    for index in sorted(range(len(sources)), key=lambda index: _as_typed(sources[index])):
        groups.setdefault(_folded(sources[index].name), []).append(index)
    names = [each.name for each in sources]
    taken = {name for name, group in groups.items() if len(group) == 1}
    for group in (each for each in groups.values() if len(each) > 1):
        for index, name in zip(group, _longer_names([sources[index] for index in group]), strict=True):
            names[index] = _free_name(name, taken)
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
