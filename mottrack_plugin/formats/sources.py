"""Anything that can be tracked, as numbered frames: a video, a folder of images, or sequences."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..errors import InputError
from .addresses import Address, Camera
from .finding import find_sequences, holds_sequences, is_sequence, one_copy_each, video_name
from .frames import Frame
from .image_frames import image_frames
from .images import IMAGE_SUFFIXES, list_images
from .mot_text import MAX_FRAMES, Rows, read_detections, read_results
from .sequence import Sequence, split_frames
from .video import Video

logger = logging.getLogger(__name__)

PUBLIC = "public"
_VIDEO_SUFFIX = re.compile(
    r"\.(3gp|asf|avi|dav|flv|h26[45]|hevc|m2ts|m4v|mjpe?g|mkv|mov|mp4|mpe?g|mts|mxf|ogv|ts|vob|webm|wmv|y4m)",
    re.IGNORECASE,
)
AnySource = TypeVar("AnySource", bound="Source | Remote")


@dataclass(frozen=True)
class Source:
    """One video's frames, and its files of detections and of boxes at which tracks may start, if any."""

    name: str
    footage: Video | Sequence
    detections_path: Path | None = None
    births_path: Path | None = None

    @property
    def location(self) -> Path:
        return self.footage.root if isinstance(self.footage, Sequence) else self.footage.path

    def read_detections(self, any_class: bool = False) -> Rows | None:
        """With ``any_class``, they may name classes that the sequence's labels.txt lacks."""
        return self._read(self.detections_path, any_class)

    def read_births(self) -> Rows | None:
        return self._read(self.births_path, False)

    def read_results(self, path: Path) -> Rows:
        footage = self.footage
        if isinstance(footage, Video):
            return read_results(path, footage.survey.max_length or MAX_FRAMES, footage.image_size, True)
        return footage.read_results(path, any_class=True)

    def _read(self, path: Path | None, any_class: bool) -> Rows | None:
        if path is None:
            return None
        footage = self.footage
        if isinstance(footage, Video):
            return read_detections(path, footage.survey.max_length or MAX_FRAMES, footage.image_size)
        return footage.read_detections(path, any_class)

    def frames(
        self,
        split: str,
        with_images: bool,
        frame_rate: float | None = None,
        detected: np.ndarray | None = None,
        needs_images: bool = True,
        is_read: Callable[[int], bool] | None = None,
    ) -> tuple[int, Iterator[Frame]]:
        """How many frames to expect, and the frames.

        A ``frame_rate`` spaces them evenly, in place of the source's own times. Unless the caller
        ``needs_images``, the ``detected`` frames of a folder are given even if they have no image. Of a
        folder, only the images whose index ``is_read`` are decoded.
        """
        footage = self.footage
        rate = frame_rate or footage.frame_rate
        if isinstance(footage, Video):
            frames = footage.frames(split)
            if frame_rate is not None:
                frames = (replace(frame, time=(frame.number - 1) / rate) for frame in frames)
            return len(split_frames(split, footage.length)), frames
        if with_images or (footage.stated_length is None and footage.images):
            return image_frames(footage, split, rate, with_images, detected, needs_images, is_read)
        wanted = split_frames(
            split, footage.length or (0 if detected is None else int(detected.max(initial=0)))
        )
        return len(wanted), (Frame(number, (number - 1) / rate) for number in wanted)


@dataclass(frozen=True)
class Remote:
    """A source that is not on this machine's disks."""

    name: str
    place: Address | Camera
    detections_path: Path | None = None
    births_path: Path | None = None


def find_sources(
    path: Path, detections: str | Path | None = None, births: str | Path | None = None
) -> list[Source]:
    """What ``path`` holds. ``detections`` and ``births`` are ``"public"``, a file, or a folder of files."""
    found = [each for part in parts_of(path) for each in open_part(part, PUBLIC in (detections, births))]
    require_a_file_each(len(found), detections, births)
    return [with_boxes(each, detections, births) for each in found]


def parts_of(path: Path) -> list[Path]:
    """A folder's videos, or else the path itself. Videos may each have a thumbnail beside them."""
    if not path.is_dir() or is_sequence(path) or holds_sequences(path):
        return [path]
    videos = sorted(
        each for each in path.glob("[!.]*") if _VIDEO_SUFFIX.fullmatch(each.suffix) and each.is_file()
    )
    images = [each for each in path.glob("[!.]*") if each.suffix.lower() in IMAGE_SUFFIXES] if videos else []
    if len(images) > len(videos):
        logger.warning("%s: is tracked as a folder of images. To track its videos, name them", path)
    return videos if videos and len(images) <= len(videos) else [path]


def open_part(path: Path, all_copies: bool) -> list[Source]:
    if path.is_file() and path.suffix.lower() != ".json":
        return [Source(path.stem, Video.open(path))]
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    sequences = _find_footage(path)
    return [Source(each.name, each) for each in (sequences if all_copies else one_copy_each(sequences))]


def sources_with_results(path: Path, results: Path) -> list[tuple[Source, Path]]:
    """Each video under ``path`` that has a result file, under that file's name if there are several."""
    if not results.exists():
        raise InputError(f"{results}: no such file or folder")
    sources = find_sources(path)
    if results.is_file() and len(sources) == 1:
        if _is_a_sibling(results.stem, sources[0].name):
            raise InputError(
                f"{results}: is named after another video than {sources[0].name}; if not, rename it"
            )
        return [(sources[0], results)]
    by_video, found = {video_name(each.name): each for each in sources}, []
    for file in [results] if results.is_file() else sorted(results.glob("[!.]*.txt")):
        if (source := by_video.get(video_name(file.stem))) is not None:
            found.append((replace(source, name=file.stem), file))
        elif len(sources) > 1 and results.is_dir():
            logger.warning("%s: is left out, since %s has no video of that name", file, path)
    if not found:
        raise InputError(
            f"{results}: no result file is named after a video of {path}, such as {sources[0].name}.txt"
        )
    return found


def _is_a_sibling(name: str, other: str) -> bool:
    """Whether two names differ in their numbers alone, as those of one dataset's videos do."""
    first, second = (re.split(r"0*(\d+)", video_name(each)) for each in (name, other))
    return first != second and first[::2] == second[::2] and any(first[::2])


def require_a_file_each(count: int, *boxes: str | Path | None) -> None:
    for each in boxes:
        if each not in (None, PUBLIC) and Path(str(each)).is_file() and count > 1:
            raise InputError(f"{each}: one file cannot serve {count} sequences; give a folder of files")


def with_boxes(source: AnySource, detections: str | Path | None, births: str | Path | None) -> AnySource:
    """The source with its own file of detections and of births."""
    footage = source.footage if isinstance(source, Source) else None
    first, second = (
        find_detections(source.name, footage, each) if each else None for each in (detections, births)
    )
    return replace(source, detections_path=first, births_path=second)


def _find_footage(folder: Path) -> list[Sequence]:
    if folder.is_file() or is_sequence(folder) or holds_sequences(folder) or not list_images(folder):
        return find_sequences(folder)
    return [Sequence(folder, folder)]


def find_detections(name: str, footage: Video | Sequence | None, detections: str | Path) -> Path:
    if detections == PUBLIC:
        if not isinstance(footage, Sequence):
            raise InputError(f"{name}: a video has no public detections; give --detections a file")
        candidates = [footage.public_detections_path]
    elif Path(detections).is_dir():
        candidates = [Path(detections) / f"{stem}.txt" for stem in dict.fromkeys([name, video_name(name)])]
    else:
        candidates = [Path(detections)]
    found = next((path for path in candidates if path.is_file()), None)
    if found is None:
        raise InputError(f"no detections for {name}: {' or '.join(map(str, candidates))} does not exist")
    return found
