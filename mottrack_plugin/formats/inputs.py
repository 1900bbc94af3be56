"""Which files a dataset, a source or a config stands for, so that no output takes the place of one."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .coco_video import CocoVideo
from .finding import find_sequences, is_sequence
from .images import IMAGE_SUFFIXES
from .outputs import FilesIn, Input
from .sequence import Sequence, read_sequence

if TYPE_CHECKING:
    from .sources import Remote, Source


def source_files(source: "Source | Remote") -> Iterator[Input]:
    if (footage := getattr(source, "footage", None)) is not None:
        yield from _sequence_files(footage) if isinstance(footage, Sequence) else [footage.path]
    yield from filter(None, (source.detections_path, source.births_path))


def dataset_files(root: Path) -> Iterator[Input]:
    """Those of a COCO-video file, or of each sequence down to a dataset's subsets, scored or not."""
    yield root
    if root.suffix.lower() == ".json" and root.is_file():
        yield lambda: (path for each in find_sequences(root) for path in each.images.values())
    elif is_sequence(root):
        yield from _sequence_files(read_sequence(root))
    else:
        for folder in root.glob("[!.]*/"):
            # The command itself reports a faulty sequence, if it needs that one.
            with suppress(InputError, OSError):
                for each in [folder] if is_sequence(folder) else filter(is_sequence, folder.glob("[!.]*/")):
                    yield from _sequence_files(read_sequence(each))


def box_files(path: Path) -> Input:
    """A file of results or detections, or a folder of them."""
    return FilesIn(path, {".txt"}) if path.is_dir() else path


def config_files(name: str | Path) -> set[Path]:
    """A config, by path or shipped name, and every file that it names: bases, other configs and weights."""
    shipped = Path(str(files("mottrack_plugin.configs"))).rglob("*.py")
    stem = str(name).removesuffix(".py")
    waiting = [Path(name)] if Path(name).is_file() else [each for each in shipped if each.stem == stem]
    found: set[Path] = set()
    while waiting:
        path = waiting.pop()
        if path.resolve() not in found:
            found.add(path.resolve())
            waiting += _named_in(path) if path.suffix == ".py" else []
    return found


def _sequence_files(sequence: Sequence) -> Iterator[Input]:
    yield sequence.ground_truth_path
    if isinstance(sequence, CocoVideo):
        yield lambda: sequence.images.values()
        return
    yield from (sequence.root / "seqinfo.ini", sequence.public_detections_path)
    yield sequence.ground_truth_path.with_name("labels.txt")
    yield FilesIn(sequence.image_folder, IMAGE_SUFFIXES)


def _named_in(config: Path) -> list[Path]:
    """Read, not run: a config is a program, and the command will run it and report its faults."""
    try:
        nodes = list(ast.walk(ast.parse(config.read_bytes())))
    except (SyntaxError, ValueError):
        return []
    names = [each.value for each in nodes if isinstance(each, ast.Constant) and isinstance(each.value, str)]
    names += [
        "../" * (each.level - 1) + f"{each.module.replace('.', '/')}.py"
        for each in nodes
        if isinstance(each, ast.ImportFrom) and each.module
    ]
    # Unlike Path.is_file, this takes any text, however long.
    return list(filter(isfile, (folder / name for name in names for folder in (config.parent, Path()))))
