"""Result files into a leaderboard's zip."""

import logging
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ..atomic import replacing
from ..finding import video_name
from ..mot_text import MAX_FRAMES, format_rows, read_results
from .checking import find_faults
from .layouts import Layout

logger = logging.getLogger(__name__)


def pack_submission(folders: Sequence[Path], layout: Layout, out: Path, is_public: bool = False) -> int:
    """Write the zip, unless it would have a fault. Returns the number of its files."""
    if not layout.lengths:
        raise InputError("this benchmark's sequences are known only from the dataset; give --data-root")
    sources = _choose_sources(_results_by_video(folders), layout, is_public)
    with replacing(out) as partial:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for video, paths in sources.items():
                texts = [_as_submitted(path, layout.lengths[video]) for path in paths]
                for index, member in enumerate(layout.members(video)):
                    archive.writestr(member, texts[index % len(texts)])
        if faults := find_faults(partial, layout, is_public):
            raise InputError("\n  ".join([f"{out} was not written:", *faults]))
    return len(sources) * len(layout.suffixes)


def _results_by_video(folders: Sequence[Path]) -> dict[str, dict[str, Path]]:
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        for path in sorted(folder.glob("[!.]*.txt")):
            first = found[video_name(path.stem)].setdefault(path.stem, path)
            if first != path:
                raise InputError(f"{first} and {path} are results for the same sequence")
    return found


def _choose_sources(
    found: dict[str, dict[str, Path]], layout: Layout, is_public: bool
) -> dict[str, list[Path]]:
    """One file for each video, or one for each of its copies once any video has several."""
    is_public |= any(len(found[video]) > 1 for video in layout.lengths)
    sources, missing = {}, []
    for video in layout.lengths:
        stems = [video + suffix for suffix in layout.suffixes] if is_public else [*found[video]] or [video]
        missing += [f"{stem}.txt" for stem in stems if stem not in found[video]]
        sources[video] = [found[video][stem] for stem in stems if stem in found[video]]
    if missing:
        has_copies = is_public and len(layout.suffixes) > 1
        why = ". Public results need a run for each detector; private ones, one file for each video"
        raise InputError(f"no results for {', '.join(missing)}{why if has_copies else ''}")
    return sources


def _as_submitted(path: Path, length: int | None) -> str:
    """Ten values a row, with no class: the server refuses one."""
    rows = read_results(path, length or MAX_FRAMES)
    if len(rows) and length is not None and rows.frames[0] > length // 2:
        logger.warning("%s starts at frame %d of %d; is it half a video?", path, rows.frames[0], length)
    return format_rows(rows.frames, rows.ids, rows.boxes, rows.scores, None)
