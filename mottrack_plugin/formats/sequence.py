"""MOTChallenge sequence folders, CVAT's exports of them, and their halves."""

import configparser
import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError, require_choice
from .images import number_frames, read_image
from .mot_text import MAX_FRAMES, Rows, read_ground_truth
from .text_table import read_text

SPLITS = ("all", "train-half", "val-half")
BENCHMARKS = ("MOT15", "MOT16", "MOT17", "MOT20", "DanceTrack", "SportsMOT", "VisDrone")
DEFAULT_FRAME_RATE = 30.0
MAX_IMAGE_SIDE = 100_000
PEDESTRIAN = 1
DISTRACTORS = (2, 7, 8, 12)
_LAST_MOT_CLASS = 13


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

    @cached_property
    def frame_size(self) -> tuple[int, int] | None:
        """Width and height, where seqinfo.ini or the first image tells them."""
        if self.image_size is not None or not self.images:
            return self.image_size
        height, width = read_image(next(iter(self.images.values()))).shape[:2]
        return width, height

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

    @cached_property
    def class_names(self) -> tuple[str, ...] | None:
        """The user's own classes, numbered from 1. ``None`` stands for MOTChallenge's."""
        path = self.ground_truth_path.with_name("labels.txt")
        if not path.exists():
            return None
        names = tuple(line.strip() for line in read_text(path).strip().splitlines())
        if not names or not all(names) or len(set(names)) < len(names):
            raise InputError(f"{path}: must hold one class name on each line, with no gap and none twice")
        return names

    def has_ground_truth(self) -> bool:
        return self.ground_truth_path.exists()

    def read_ground_truth(self, benchmark: str | None = None) -> Rows:
        """Ten columns are VisDrone's layout for that benchmark or beside a labels.txt, and else MOT15's."""
        path = self.ground_truth_path
        visdrone = benchmark == "VisDrone" or self.class_names is not None
        rows = read_ground_truth(path, self.length or MAX_FRAMES, visdrone)
        highest = rows.classes.max(initial=1)
        if self.class_names is None and highest > _LAST_MOT_CLASS:
            raise InputError(
                f"{path}: has class {highest}, beyond MOTChallenge's 1..{_LAST_MOT_CLASS}; "
                "name your own classes in labels.txt beside it, one on each line"
            )
        if self.class_names is not None and highest > len(self.class_names):
            raise InputError(f"{path}: has class {highest}, but labels.txt names {len(self.class_names)}")
        if self.stated_length is None and self.images and len(rows):
            self._require_clear_numbering(rows)
        return rows

    def _require_clear_numbering(self, rows: Rows) -> None:
        """Without seqinfo.ini, only the images' names say which image a row belongs to."""
        without_image = np.setdiff1d(rows.frames, list(self.images))
        if len(without_image):
            raise InputError(
                f"{self.ground_truth_path}: has frame {without_image[0]}, but no image in "
                f"{self.image_folder} has that number; they run from {min(self.images)} to {self.length}"
            )
        numbered = [path for path in self.images.values() if path.stem.isdecimal()]
        if 0 < len(numbered) < len(self.images):
            other = next(path for path in self.images.values() if not path.stem.isdecimal())
            raise InputError(
                f"{self.image_folder}: ambiguous frame numbers: {numbered[0].name} is named by a number "
                f"and {other.name} is not. Name all images in one way, or move the strays out"
            )
        if numbered and int(numbered[0].stem) == 0 and rows.frames[-1] < len(numbered):
            raise InputError(
                f"{self.image_folder}: ambiguous frame numbers: the names start at 0, so frame 1 could be "
                f"{numbered[0].name} or {numbered[1].name}. For the first, add a seqinfo.ini with "
                f"[Sequence] and seqLength={len(numbered)}; for the second, move {numbered[0].name} out"
            )


def split_frames(split: str, length: int) -> range:
    """The frames of a split. Train-half ends at ``length // 2 + 1``, as in CenterTrack and mmdet."""
    require_choice("split", split, SPLITS)
    middle = length // 2 + 1
    return range(middle + 1 if split == "val-half" else 1, (middle if split == "train-half" else length) + 1)


def read_sequence(root: Path) -> Sequence:
    path = root / "seqinfo.ini"
    if not path.exists():
        return Sequence(root, root / "img1")
    settings = _read_settings(path)
    length, width, height = (_positive(path, settings, key) for key in ("seqLength", "imWidth", "imHeight"))
    if length is not None and (length > MAX_FRAMES or length % 1):
        raise InputError(f"{path}: seqLength is {length:.12g}; it must be a whole number up to {MAX_FRAMES}")
    if max(width or 0, height or 0) > MAX_IMAGE_SIDE:
        raise InputError(f"{path}: imWidth and imHeight may be at most {MAX_IMAGE_SIDE}")
    return Sequence(
        root,
        root / settings.get("imdir", "img1"),
        _positive(path, settings, "frameRate") or DEFAULT_FRAME_RATE,
        int(length) if length else None,
        (int(width), int(height)) if width and height else None,
    )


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
