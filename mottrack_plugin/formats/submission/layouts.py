"""Which files each leaderboard expects, and how many frames each sequence has."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import InputError, require_choice
from ..finding import find_sequences, holds_sequences, video_name

_MOT17_LENGTHS = (450, 600, 1500, 1050, 837, 1194, 500, 625, 525, 654, 900, 900, 750, 750)
_MOT20_LENGTHS = (429, 2782, 2405, 2080, 3315, 1008, 585, 806)
_DANCETRACK_TEST = (
    *(3, 9, 11, 13, 17, 21, 22, 28, 31, 36, 38, 40, 42, 46, 48, 50, 54, 56),
    *(59, 60, 64, 67, 70, 71, 76, 78, 84, 85, 88, 89, 91, 92, 93, 95, 100),
)


@dataclass(frozen=True)
class Layout:
    """The zip holds ``folder`` + video + suffix + ``.txt`` for each video in ``lengths`` and each suffix."""

    lengths: dict[str, int | None]
    suffixes: tuple[str, ...] = ("",)
    folder: str = ""

    def members(self, video: str) -> list[str]:
        return [f"{self.folder}{video}{suffix}.txt" for suffix in self.suffixes]


LAYOUTS = {
    "MOT17": Layout(
        {f"MOT17-{n:02d}": length for n, length in enumerate(_MOT17_LENGTHS, 1)}, ("-DPM", "-FRCNN", "-SDP")
    ),
    "MOT20": Layout({f"MOT20-{n:02d}": length for n, length in enumerate(_MOT20_LENGTHS, 1)}),
    "DanceTrack": Layout({f"dancetrack{n:04d}": None for n in _DANCETRACK_TEST}, folder="tracker/"),
    "SportsMOT": Layout({}),
}


def find_layout(benchmark: str, data_root: Path | None) -> Layout:
    """The benchmark's layout, with what only the dataset can tell: lengths, and SportsMOT's names."""
    layout = LAYOUTS[require_choice("benchmark", benchmark, LAYOUTS)]
    if data_root is None:
        return layout
    # DanceTrack comes as test1 and test2, and SportsMOT keeps its subsets in dataset/.
    tests = [each for pattern in ("test*/", "dataset/test/") for each in sorted(data_root.glob(pattern))]
    trains = sorted(data_root.glob("train/")) if layout.lengths else []
    folders = [each for each in [*tests, *trains] if holds_sequences(each)] or [data_root]
    found = {video_name(each.name): each.length for folder in folders for each in find_sequences(folder)}
    if not layout.lengths:
        return replace(layout, lengths=found)
    if not found.keys() & layout.lengths.keys():
        raise InputError(f"{data_root}: holds no sequence of {benchmark}'s submissions")
    return replace(layout, lengths={name: found.get(name) or n for name, n in layout.lengths.items()})
