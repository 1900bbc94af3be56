"""Which files a video's results go to."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from os.path import lexists
from pathlib import Path

from .outputs import Origin
from .sources import Source

FORMATS = {"mot": ".txt", "csv": ".csv", "cvat": ".zip"}
OVERLAY = ".mp4"


@dataclass(frozen=True)
class ResultFiles:
    folder: Path
    formats: Iterable[str] = ("mot",)
    with_video: bool = False

    def paths(self, name: str) -> list[Path]:
        suffixes = [*dict.fromkeys(FORMATS[each] for each in self.formats), *[OVERLAY] * self.with_video]
        return [self.folder / f"{name}{suffix}" for suffix in suffixes]

    def planned(self, sources: Iterable[Source]) -> dict[Path, Origin]:
        """Every file, with what it is made from."""
        return {path: [each.location] for each in sources for path in self.paths(each.name)}

    def claim(self, name: str) -> list[Path]:
        """New files for a live source. What it showed cannot be tracked again, so none is ever replaced."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            paths = self.paths(name if number == 1 else f"{name}-{number}")
            if not any(map(lexists, paths)):
                try:
                    paths[0].touch(exist_ok=False)
                except FileExistsError:
                    continue
                return paths
        raise AssertionError
