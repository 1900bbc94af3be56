"""Counts and problems in a dataset, and a few of its frames with their labels drawn."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..devices import cpu_threads
from ..errors import InputError
from ..formats.finding import find_sequences, holds_sequences, is_sequence, one_copy_each, shared_class_names
from ..formats.images import read_image
from ..formats.mot_text import Rows
from ..formats.sequence import PEDESTRIAN, Sequence
from ..structures.boxes import box_sizes
from ..visualization.sheet import TILES_IN_ROW, labelled_tile

MAX_SHEET_ROWS = 24
# Boxes of a 720p video reach two thirds of the way across its 1080p original.
_CORNER_SHARE = 0.7


@dataclass
class Inspection:
    """``errors`` stop training or scoring; ``doubts`` deserve a look."""

    counts: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    tiles: list[np.ndarray] = field(default_factory=list)


def inspect_data(data: Path) -> Inspection:
    """``data`` is a sequence, a folder of them, a folder of such subsets, or a COCO-video file."""
    subsets = sorted(filter(holds_sequences, data.glob("[!.]*/")))
    folders = [data] if is_sequence(data) or holds_sequences(data) else subsets or [data]
    sequences = [each for folder in folders for each in one_copy_each(find_sequences(folder))]
    found, sound = Inspection(), []
    for sequence in tqdm(sequences, desc="inspecting", unit="sequence", delay=2):
        try:
            _inspect_sequence(sequence, found)
            sound.append(sequence)
        except InputError as error:
            found.errors.append(str(error))
    try:
        if labelled := [each for each in sound if each.has_ground_truth()]:
            shared_class_names(labelled)
    except InputError as error:
        found.errors.append(str(error))
    return found


def _inspect_sequence(sequence: Sequence, found: Inspection) -> None:
    images = sequence.images_in("all") if sequence.images else {}
    with ThreadPoolExecutor(cpu_threads()) as pool:
        sizes = Counter(pool.map(lambda path: read_image(path).shape[1::-1], images.values()))
    size = next(iter(sizes), sequence.image_size)
    facts = [f"{sequence.length or 'unknown number of'} frames at {sequence.frame_rate:g} a second"]
    facts += [f"{size[0]}x{size[1]}"] if size else []
    doubts = [] if images else ["has no images"]
    if len({*sizes, sequence.image_size} - {None}) > 1:
        stated = f", and seqinfo.ini says {sequence.image_size}" if sequence.image_size else ""
        doubts.append(f"its sizes disagree: the images are {', '.join(map(str, sizes))}{stated}")
    if sequence.public_detections_path.exists():
        detections = sequence.read_detections(sequence.public_detections_path)
        facts.append(f"{len(detections)} public detections")
    if sequence.has_ground_truth():
        rows = sequence.read_ground_truth()
        _require_scored_rows(rows, sequence)
        facts += _class_counts(rows, sequence.class_names)
        doubts += _label_doubts(rows, sequence, size)
        if images and len(found.tiles) < TILES_IN_ROW * MAX_SHEET_ROWS:
            found.tiles += _tiles(sequence, rows)
    else:
        facts.append("no ground truth")
    found.counts.append(f"{sequence.name}: {', '.join(facts)}")
    found.doubts += [f"{sequence.name}: {doubt}" for doubt in doubts]


def _require_scored_rows(rows: Rows, sequence: Sequence) -> None:
    """An empty file is a video of background. Rows that all count for nothing are a mistake."""
    path, flagged = sequence.ground_truth_path, rows[rows.scores != 0]
    if len(rows) and not len(flagged):
        raise InputError(f"{path}: no row is scored, as column 7 is 0 in all; it must be 1 for a target")
    if len(rows) and sequence.class_names is None and PEDESTRIAN not in flagged.classes:
        raise InputError(
            f"{path}: no row is scored, as none has class 1; name your own classes in labels.txt beside it"
        )


def _class_counts(rows: Rows, names: tuple[str, ...] | None) -> Iterator[str]:
    names = names or ("pedestrian",)
    scored = rows[(rows.scores != 0) & (rows.classes <= len(names))]
    for number, name in enumerate(names, start=1):
        ids = scored.ids[scored.classes == number]
        yield f"{name}: {len(ids)} boxes of {len(np.unique(ids[ids >= 0]))} identities"
    if len(scored) < len(rows):
        yield f"{len(rows) - len(scored)} boxes that are not scored"


def _label_doubts(rows: Rows, sequence: Sequence, size: tuple[int, int] | None) -> Iterator[str]:
    is_scored = rows.scores != 0
    kinds = np.unique(np.column_stack([rows.ids, rows.classes])[rows.ids >= 0], axis=0)
    checks = {
        "have no width or height": (box_sizes(rows.boxes) <= 0).any(axis=1),
        "have id -1; they train the detector alone, and cannot be scored": is_scored & (rows.ids < 0),
        "belong to an identity whose class changes": np.isin(
            rows.ids, kinds[1:, 0][np.diff(kinds[:, 0]) == 0]
        ),
        "lie within 0..1; coordinates must be pixels": (abs(rows.boxes) <= 1.5).all(axis=1),
    }
    if size is not None:
        is_outside = ((rows.boxes[:, :2] >= size) | (rows.boxes[:, 2:] <= 0)).any(axis=1)
        checks["lie wholly outside the image"] = is_scored & is_outside
    if sequence.class_names is None:
        message = "have a class above 1 and will be left out; name your own classes in gt/labels.txt"
        checks[message] = is_scored & (rows.classes != PEDESTRIAN)
    for problem, is_hit in checks.items():
        if is_hit.any():
            yield f"{is_hit.sum()} boxes {problem} (first in frame {rows.frames[is_hit][0]})"
    if size is not None and len(rows) and (rows.boxes[:, 2:] <= np.multiply(size, _CORNER_SHARE)).all():
        reach = "{:.0f}x{:.0f}".format(*rows.boxes[:, 2:].max(axis=0))
        yield f"all boxes lie in the image's top left {reach}; are they from a smaller resolution?"
    if bare := sorted(sequence.images.keys() - set(rows.frames.tolist())):
        yield f"{len(bare)} frames have no box and will train as background (first: frame {bare[0]})"


def _tiles(sequence: Sequence, rows: Rows) -> Iterator[np.ndarray]:
    """From the first labelled frame to the last, where a shift or a drift shows best."""
    frames = np.intersect1d(rows.frames, list(sequence.images)) if len(rows) else np.array([*sequence.images])
    for frame in frames[np.linspace(0, len(frames) - 1, TILES_IN_ROW).astype(int)].tolist():
        image = read_image(sequence.images[frame])
        yield labelled_tile(image, rows.at(frame), sequence.class_names, f"{sequence.name}, frame {frame}")
