"""MOTChallenge sequence folders, their halves, and MOT17's three copies of each video."""

import configparser
import math
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError, require_choice
from .images import number_frames
from .mot_text import MAX_FRAMES, Rows, read_ground_truth
from .text_table import read_text

SPLITS = ("all", "train-half", "val-half")
BENCHMARKS = ("MOT15", "MOT16", "MOT17", "MOT20", "DanceTrack", "SportsMOT")
DEFAULT_FRAME_RATE = 30.0
PEDESTRIAN = 1
DISTRACTORS = (2, 7, 8, 12)
_LAST_MOT_CLASS = 13
_COPY_SUFFIX = re.compile(r"-(FRCNN|DPM|SDP)$")


@dataclass(frozen=True)
class Sequence:
    """One video as a folder. ``stated_length`` and ``image_size`` (width, height) come from seqinfo.ini."""

    root: Path
    image_folder: Path
    frame_rate: float = DEFAULT_FRAME_RATE
    stated_length: int | None = None
    image_size: tuple[int, int] | None = None

    @property
    def name(self) -> str:
        return Path(os.path.abspath(self.root)).name  # noqa: PTH100 (a link keeps its own name)

    @property
    def ground_truth_path(self) -> Path:
        return self.root / "gt" / "gt.txt"

    @property
    def public_detections_path(self) -> Path:
        return self.root / "det" / "det.txt"

    @cached_property
    def images(self) -> dict[int, Path]:
        return number_frames(self.image_folder)

    @cached_property
    def length(self) -> int | None:
        """The last frame's number, where seqinfo.ini or the images tell it."""
        return self.stated_length or max(self.images, default=None)

    def images_in(self, split: str) -> dict[int, Path]:
        """The split's images by frame number. Refuses a folder that lacks one which seqinfo.ini promises."""
        if not self.images or self.length is None:
            raise InputError(f"{self.image_folder}: no images")
        frames = split_frames(split, self.length)
        if self.stated_length is not None:
            missing = next((frame for frame in frames if frame not in self.images), None)
            if missing is not None:
                raise InputError(
                    f"{self.image_folder}: no image for frame {missing}, though seqLength is {self.length}"
                )
            if max(self.images) > self.length:
                raise InputError(
                    f"{self.image_folder}: images up to frame {max(self.images)}, "
                    f"though seqLength is {self.length}"
                )
        return {frame: path for frame, path in self.images.items() if frame in frames}

    def read_ground_truth(self) -> Rows:
        rows = read_ground_truth(self.ground_truth_path, self.length or MAX_FRAMES)
        has_own_classes = self.ground_truth_path.with_name("labels.txt").exists()
        highest = PEDESTRIAN if has_own_classes else _LAST_MOT_CLASS
        if (rows.classes > highest).any():
            raise InputError(
                f"{self.ground_truth_path}: has class {np.max(rows.classes)}; ground truth must have "
                f"one class, or MOTChallenge's classes 1..{_LAST_MOT_CLASS} and no labels.txt"
            )
        return rows


def split_frames(split: str, length: int) -> range:
    """The frames of a split. Train-half ends at ``length // 2 + 1``, as in CenterTrack and mmdet."""
    require_choice("split", split, SPLITS)
    middle = length // 2 + 1
    return range(middle + 1 if split == "val-half" else 1, (middle if split == "train-half" else length) + 1)


def is_sequence(folder: Path) -> bool:
    return any((folder / part).exists() for part in ("seqinfo.ini", "img1", "gt/gt.txt", "det/det.txt"))


def find_sequences(root: Path) -> list[Sequence]:
    """The sequence at ``root``, or those directly inside it, by name."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    folders = [root] if is_sequence(root) else sorted(filter(is_sequence, root.glob("[!.]*")))
    if not folders:
        deeper = sorted({path.parents[1] for path in root.glob("*/*/seqinfo.ini")})
        hint = f"; did you mean {' or '.join(map(str, deeper))}?" if deeper else ""
        raise InputError(f"{root}: no sequence here (a folder with img1/, gt/gt.txt or seqinfo.ini){hint}")
    return [read_sequence(folder) for folder in folders]


def read_sequence(root: Path) -> Sequence:
    path = root / "seqinfo.ini"
    if not path.exists():
        return Sequence(root, root / "img1")
    settings = _read_settings(path)
    length, width, height = (_positive(path, settings, key) for key in ("seqLength", "imWidth", "imHeight"))
    if length is not None and (length > MAX_FRAMES or length % 1):
        raise InputError(f"{path}: seqLength is {length:.12g}; it must be a whole number up to {MAX_FRAMES}")
    return Sequence(
        root,
        root / settings.get("imdir", "img1"),
        _positive(path, settings, "frameRate") or DEFAULT_FRAME_RATE,
        int(length) if length else None,
        (int(width), int(height)) if width and height else None,
    )


def video_name(sequence_name: str) -> str:
    """MOT17-02 for MOT17-02-FRCNN and its two copies; any other name as it is."""
    return _COPY_SUFFIX.sub("", sequence_name)


def one_copy_each(sequences: list[Sequence]) -> list[Sequence]:
    """One sequence for each video: the FRCNN copy, or else the first."""
    chosen: dict[str, Sequence] = {}
    for sequence in sequences:
        video = video_name(sequence.name)
        if video not in chosen or sequence.name.endswith("-FRCNN"):
            chosen[video] = sequence
    return list(chosen.values())


def select_sequences(
    folder: Path, videos: Collection[str] | None, all_copies: bool = False
) -> list[Sequence]:
    """A dataset's sequences in ``folder``, or only those of the named ``videos``."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give the dataset's folder with --data-root")
    sequences = find_sequences(folder) if all_copies else one_copy_each(find_sequences(folder))
    if videos is None:
        return sequences
    wanted = {videos} if isinstance(videos, str) else set(videos)
    if not all_copies:
        wanted = set(map(video_name, wanted))
    known = sorted({video_name(each.name) for each in sequences})
    if unknown := sorted(wanted - {*known, *(each.name for each in sequences)}):
        raise InputError(f"{folder}: no video {', '.join(unknown)}; it has {', '.join(known)}")
    return [each for each in sequences if wanted & {each.name, video_name(each.name)}]


def _read_settings(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        # configparser would take an indented line for the continuation of a value.
        parser.read_file(map(str.strip, read_text(path).splitlines()), source=path.name)
    except configparser.Error as error:
        raise InputError(f"{path}: {' '.join(error.message.split())}") from error
    for section in parser.sections():
        if section.strip().lower() == "sequence":
            return {key: value.strip("\"'") for key, value in parser[section].items()}
    raise InputError(f"{path}: no [Sequence] section")


def _positive(path: Path, settings: dict[str, str], key: str) -> float | None:
    text = settings.get(key.lower())
    if text is None:
        return None
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(f"{path}: {key} is {text!r}; it must be a positive number")
    return value
