"""mmdet's COCO-video JSON, read as one sequence for each of its videos."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ..errors import InputError, require_range
from .columns import Columns
from .mot_text import MAX_FRAMES, Rows, to_rows
from .sequence import DEFAULT_FRAME_RATE, Sequence
from .text_table import read_text

# mmdet's converter lists MOTChallenge's thirteen classes, which keep their official meaning.
_MOT_CLASSES = {1: "pedestrian", 7: "static_person", 8: "distractor"}
_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score", "class", "visibility")


@dataclass(frozen=True)
class CocoVideo(Sequence):
    """``root`` is the JSON file. A frame's number is its ``frame_id`` plus 1."""

    title: str = ""
    own_classes: tuple[str, ...] | None = None
    file_names: dict[int, str] = field(default_factory=dict, compare=False)
    truth: Rows | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.title

    @property
    def ground_truth_path(self) -> Path:
        return self.root

    @cached_property
    def class_names(self) -> tuple[str, ...] | None:
        return self.own_classes

    @cached_property
    def length(self) -> int | None:
        return max(self.file_names)

    @cached_property
    def images(self) -> dict[int, Path]:
        """The file does not say where its names start: near it, as in ``annotations/`` beside ``train/``."""
        example, folder = self.file_names[min(self.file_names)], self.root.absolute().parent
        places = [folder, folder.parent, *sorted(folder.glob("*/")), *sorted(folder.parent.glob("*/"))]
        found = {(each / example).resolve(): each for each in places if (each / example).is_file()}
        if len(found) > 1:
            found = {path: each for path, each in found.items() if each.name in self.root.stem} or found
        if len(found) > 1:
            raise InputError(f"{self.root}: {example} is ambiguous: {' or '.join(map(str, found))}")
        return {n: place / name for place in found.values() for n, name in sorted(self.file_names.items())}

    def has_ground_truth(self) -> bool:
        return self.truth is not None

    def read_ground_truth(self, benchmark: str | None = None) -> Rows:
        if self.truth is None:
            raise InputError(f"{self.root}: has no annotations")
        return self.truth


def read_coco_videos(path: Path) -> list[CocoVideo]:
    try:
        videos = _parse(path, json.loads(read_text(path)))
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error
    except KeyError as error:
        raise InputError(f"{path}: not a COCO-video file: it lacks the key or id {error}") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: not a COCO-video file ({error})") from error
    if not videos or len({each.name for each in videos}) < len(videos):
        raise InputError(f"{path}: needs at least one video with images, and a name of its own for each")
    return sorted(videos, key=lambda each: each.name)


def _parse(path: Path, content: dict[str, Any]) -> list[CocoVideo]:
    categories = dict(sorted((each["id"], (each["name"] or "").strip()) for each in content["categories"]))
    if not all(categories.values()) or len(set(categories.values())) < len(content["categories"]):
        raise InputError(f"{path}: each category needs an id and a name of its own")
    class_of = {category: number for number, category in enumerate(categories, start=1)}
    own_classes = None if _MOT_CLASSES.items() <= categories.items() else tuple(categories.values())
    videos = {each["id"]: each for each in content["videos"]}
    files: dict[Any, dict[int, str]] = {video: {} for video in videos}
    places = {}
    for image in content["images"]:
        frame = int(require_range(f"{path}: frame_id", image["frame_id"], 0, MAX_FRAMES - 1)) + 1
        if frame in files[image["video_id"]] or image["id"] in places:
            raise InputError(f"{path}: image {image['id']} repeats an id, or a frame_id of its video")
        files[image["video_id"]][frame] = image["file_name"].replace("\\", "/")
        places[image["id"]] = (image["video_id"], frame)

    rows = defaultdict(list)
    for position, each in enumerate(content.get("annotations", []), start=1):
        video, frame = places[each["image_id"]]
        is_ignored = any(float(each.get(key) or 0) for key in ("iscrowd", "ignore"))
        flag = 0 if is_ignored else each.get("mot_conf", 1)
        extras = (flag, class_of[each["category_id"]], each.get("visibility", 1))
        rows[video].append((position, frame, each["instance_id"], *each["bbox"], *extras))

    sizes = {each["video_id"]: (each.get("width"), each.get("height")) for each in content["images"]}

    return [
        CocoVideo(
            path,
            path.parent,
            require_range(f"{path}: fps", float(video.get("fps") or DEFAULT_FRAME_RATE), 1e-3),
            # The name becomes a file's name, so it must not lead out of the output folder.
            title="_".join(filter(str.strip, PureWindowsPath(str(video["name"])).parts)).lstrip("\\._"),
            own_classes=own_classes,
            file_names=files[key],
            truth=_truth(path, rows[key], *sizes[key]) if content.get("annotations") else None,
        )
        for key, video in videos.items()
        if files[key]
    ]


def _truth(path: Path, rows: list[tuple[Any, ...]], width: int | None, height: int | None) -> Rows:
    """Each row is an annotation's position in the file, and then ``_COLUMNS``."""
    positions, *values = np.array(rows, dtype=float).reshape(len(rows), 1 + len(_COLUMNS)).T
    columns = Columns(
        path, positions.astype(int), dict(zip(_COLUMNS, values, strict=True)), unit="annotation"
    )
    return to_rows(
        columns, "ground truth", image_size=(int(width), int(height)) if width and height else None
    )
