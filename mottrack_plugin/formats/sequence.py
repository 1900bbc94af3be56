"""MOTChallenge sequence folders, CVAT's exports of them, and their halves."""

import configparser
import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError, require_choice
from .columns import Kind, read_columns
from .frame_numbers import (
    line_up_from_zero,
    require_clear_numbering,
    require_no_skipped_names,
    require_one_order,
)
from .images import number_frames, read_image
from .mot_text import MAX_FRAMES, Rows, to_rows
from .text_table import read_text

SPLITS = ("all", "train-half", "val-half")
BENCHMARKS = ("MOT15", "MOT16", "MOT17", "MOT20", "DanceTrack", "SportsMOT", "VisDrone")
DEFAULT_FRAME_RATE = 30.0
MAX_IMAGE_SIDE = 100_000
PEDESTRIAN = 1
DISTRACTORS = (2, 7, 8, 12)
_LAST_MOT_CLASS = 13
_VISDRONE_FROM_ZERO = re.compile(r"ignored?([ _-]?regions?)? pedestrian people ", re.IGNORECASE)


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
        # Damaged images are reported by whatever needs their pixels, which scoring does not.
        with suppress(InputError):
            if self.image_size is None and self.images:
                height, width = read_image(next(iter(self.images.values()))).shape[:2]
                return width, height
        return self.image_size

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
        # VisDrone's own list starts with its class 0.
        return names[1:] if _VISDRONE_FROM_ZERO.match(" ".join(names)) else names

    @property
    def _may_be_from_cvat(self) -> bool:
        """CVAT writes a labels.txt and no seqinfo.ini, though people add one."""
        return self.class_names is not None or self.stated_length is None

    def has_ground_truth(self) -> bool:
        return self.ground_truth_path.exists()

    def read_ground_truth(self, benchmark: str | None = None) -> Rows:
        """Ten columns are VisDrone's layout for that benchmark or beside a labels.txt, and else MOT15's."""
        path = self.ground_truth_path
        rows, counts_from_zero = self._read(path, "ground truth", benchmark)
        highest = rows.classes.max(initial=1)
        if self.class_names is None and highest > _LAST_MOT_CLASS:
            raise InputError(
                f"{path}: has class {highest}, beyond MOTChallenge's 1..{_LAST_MOT_CLASS}; "
                "name your own classes in labels.txt beside it, one on each line"
            )
        if self.class_names is not None and highest > len(self.class_names):
            raise InputError(f"{path}: has class {highest}, but labels.txt names {len(self.class_names)}")
        if len(rows) and self._may_be_from_cvat and self.images:
            if self.stated_length is None:
                require_clear_numbering(path, rows.frames, self.images, counts_from_zero)
            require_one_order(self.images)
        return rows

    def read_training_labels(self) -> Rows:
        """The ground truth, in which a box that CVAT calls occluded counts as visible.

        CVAT writes that tick as visibility 0. It says that a part is hidden, and not that all is.
        """
        rows = self.read_ground_truth()
        is_tick = self._may_be_from_cvat and np.isin(rows.visibility, (0, 1)).all()
        return replace(rows, visibility=np.ones(len(rows))) if is_tick else rows

    def read_detections(self, path: Path, any_class: bool = False) -> Rows:
        return self._read(path, "detections", any_class=any_class)[0]

    def read_results(self, path: Path, any_class: bool = False) -> Rows:
        return self._read(path, "results", any_class=any_class)[0]

    def _read(
        self, path: Path, kind: Kind, benchmark: str | None = None, any_class: bool = False
    ) -> tuple[Rows, bool]:
        """A file's rows, checked against this sequence, and whether the file counts its frames from 0."""
        columns = read_columns(path, kind)
        counts_from_zero = bool((columns.values["frame"] == 0).any())
        if counts_from_zero:
            columns = line_up_from_zero(columns, self.images)
        if self.stated_length is None:
            require_no_skipped_names(columns, self.images)
        last_frame = self.length or MAX_FRAMES
        return to_rows(
            columns, kind, last_frame, self.frame_size, self.class_names, benchmark, any_class
        ), counts_from_zero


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
