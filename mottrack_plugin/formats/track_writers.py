"""Writing one video's tracks, a frame at a time: as MOT text, as a table, or as a zip for CVAT."""

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from ..structures import Tracks
from .mot_text import format_rows

Write = Callable[[Tracks], None]
# A spreadsheet runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@")
# Each line reaches the file at once, so that another program can follow a live source.
_BY_LINE = 1
_DECIMALS = {"time": 4, "score": 4, "x1": 2, "y1": 2, "x2": 2, "y2": 2}


@dataclass(frozen=True)
class Legend:
    """What the files say of a video's labels and frames.

    Attributes:
        names: Of every label that can occur.
        numbers: For MOT text's class column. Without them it holds -1.
        shows_names: Whether the overlay does.
        positions: For a folder of images, each frame's place among them, from 1.
    """

    names: Mapping[int, str]
    numbers: Mapping[int, int] | None = None
    shows_names: bool = False
    positions: Mapping[int, int] | None = None


@contextmanager
def writing_mot(path: Path, legend: Legend) -> Iterator[Write]:
    with path.open("w", _BY_LINE, encoding="utf-8", newline="\n") as file:

        def write(tracks: Tracks) -> None:
            classes = legend.numbers and np.array([legend.numbers[each] for each in tracks.labels.tolist()])
            frames = np.full(len(tracks), tracks.frame)
            file.write(format_rows(frames, tracks.ids, tracks.boxes, tracks.scores, classes))  # type: ignore[arg-type]

        yield write


@contextmanager
def writing_csv(path: Path, legend: Legend) -> Iterator[Write]:
    # Excel needs the mark to read UTF-8, but it trips simpler readers, so ASCII goes without.
    encoding = "utf-8" if all(map(str.isascii, legend.names.values())) else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(Tracks(0).to_dict())

        def write(tracks: Tracks) -> None:
            columns = tracks.to_dict()
            columns |= {
                name: [f"{each:.{digits}f}" for each in columns[name]] for name, digits in _DECIMALS.items()
            }
            columns["class"] = [_as_text(legend.names[each]) for each in tracks.labels.tolist()]
            table.writerows(zip(*columns.values(), strict=True))
            file.flush()

        yield write


@contextmanager
def writing_cvat(path: Path, legend: Legend) -> Iterator[Write]:
    """CVAT's "MOT 1.1". It gives a track the class of its first box, so the rows wait for each track's last,
    which is the one that it had most. A predicted box has visibility 0, which CVAT shows as occluded."""
    track_names: dict[int, str] = {}
    with TemporaryFile("w+", encoding="ascii") as waiting:

        def write(tracks: Tracks) -> None:
            frame = tracks.frame if legend.positions is None else legend.positions.get(tracks.frame)
            columns = (tracks.ids, tracks.boxes, tracks.labels, tracks.detection_index >= 0)
            for track, (x1, y1, x2, y2), label, is_seen in zip(
                *(each.tolist() for each in columns), strict=True
            ):
                track_names[track] = _one_line(legend.names[label])
                if frame is not None:
                    print(
                        track,
                        f"{frame},{track},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}",
                        int(is_seen),
                        file=waiting,
                    )

        try:
            yield write
        finally:
            numbers = {name: number for number, name in enumerate(sorted(set(track_names.values())), start=1)}
            waiting.seek(0)
            with ZipFile(path, "w", ZIP_DEFLATED) as archive:
                archive.writestr("gt/labels.txt", "\n".join(numbers))
                with archive.open("gt/gt.txt", "w", force_zip64=True) as rows:
                    for track, box, visibility in map(str.split, waiting):
                        rows.write(f"{box},1,{numbers[track_names[int(track)]]},{visibility}\n".encode())


WRITERS: dict[str, Callable[[Path, Legend], AbstractContextManager[Write]]] = {
    ".txt": writing_mot,
    ".csv": writing_csv,
    ".zip": writing_cvat,
}


def _one_line(name: str) -> str:
    return " ".join(name.split())


def _as_text(name: str) -> str:
    name = _one_line(name)
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name
