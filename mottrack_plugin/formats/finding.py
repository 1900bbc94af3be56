"""Finding a dataset's sequences, with one of MOT17's three copies of each video."""

import re
from collections.abc import Collection
from pathlib import Path

from ..errors import InputError
from .coco_video import read_coco_videos
from .sequence import Sequence, read_sequence

_COPY_SUFFIX = re.compile(r"-(FRCNN|DPM|SDP)$")


def is_sequence(folder: Path) -> bool:
    return any((folder / part).exists() for part in ("seqinfo.ini", "img1", "gt/gt.txt", "det/det.txt"))


def holds_sequences(folder: Path) -> bool:
    return any(map(is_sequence, folder.glob("[!.]*")))


def find_sequences(root: Path) -> list[Sequence]:
    """The sequence at ``root``, or those directly inside it, or the videos of a COCO-video file."""
    if root.suffix.lower() == ".json" and root.is_file():
        return list(read_coco_videos(root))
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    folders = [root] if is_sequence(root) else sorted(filter(is_sequence, root.glob("[!.]*")))
    if not folders:
        deeper = sorted({path.parents[1] for path in root.glob("*/*/seqinfo.ini")})
        hint = f"; did you mean {' or '.join(map(str, deeper))}?" if deeper else ""
        raise InputError(f"{root}: no sequence here (a folder with img1/, gt/gt.txt or seqinfo.ini){hint}")
    return [read_sequence(folder) for folder in folders]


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
    if not folder.exists():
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


def shared_class_names(sequences: list[Sequence]) -> tuple[str, ...] | None:
    """The sequences' own classes. A class number must mean the same in all of them."""
    first = sequences[0]
    for other in sequences:
        if other.class_names != first.class_names:
            lists = [", ".join(each.class_names or ["no gt/labels.txt"]) for each in (first, other)]
            raise InputError(
                f"{first.name} has {lists[0]}, but {other.name} has {lists[1]}; "
                "all sequences need the same classes in the same order"
            )
    return first.class_names


def held_out_videos(videos: list[str], chosen: Collection[str] | None) -> set[str]:
    """By default every third video from the last. MOT17's copies of a video stay together."""
    videos = list(dict.fromkeys(videos))
    if chosen is None:
        return set(videos[::-3]) if len(videos) > 1 else set()
    names = set(map(video_name, chosen))
    if not names < set(videos):
        raise InputError(f"the videos to hold out must be some, but not all, of {', '.join(videos)}")
    return names
