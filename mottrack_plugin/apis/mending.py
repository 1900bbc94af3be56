"""Mending tracks in a program."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, require_range
from ..formats.mot_text import MAX_FRAMES
from ..pipeline.mending import build_mender
from ..structures import Tracks
from ..structures.interchange import to_table
from ..structures.tracklets import FrameTable, Tracklets
from ..tracking.clock import MIN_FRAME_RATE
from ..tracking.filtering import as_probabilities
from .tracker import checked_size

_LAYOUT = "give the Tracks of each frame, or rows of frame, id, x1, y1, x2, y2 and perhaps score and label"


def mend(
    tracklets: Tracklets | Iterable[Tracks] | ArrayLike,
    frame_rate: float = 30,
    image_size: tuple[int, int] | None = None,
    **settings: Any,
) -> Tracklets:
    """Cut, link, fill and smooth the tracks of one whole video. The input is left as it is.

    Args:
        tracklets: They may also be the ``Tracks`` of each frame, as a ``Tracker`` gave them, or any tracker's
            rows of frame, id, x1, y1, x2, y2, and then perhaps score and label.
        frame_rate: Frames a second, for tracks that have no times.
        image_size: (width, height), which tells where objects can leave and come back.
        settings: Any of the steps' settings, such as ``keep_threshold=0.3``, or other ``steps``.
    """
    mender = build_mender(settings)
    found = tracklets if isinstance(tracklets, Tracklets) else _as_tracklets(tracklets)
    video = found.video
    if np.isnan(video.times).all():
        video = replace(
            video, times=(video.numbers - 1) / require_range("frame_rate", frame_rate, MIN_FRAME_RATE)
        )
    if image_size is not None:
        video = replace(video, image_size=checked_size(image_size))
    _require_sound(found := replace(found, video=video))
    return mender(replace(found, scores=as_probabilities(found.scores)))


def _as_tracklets(given: Any) -> Tracklets:
    """A table's video is taken to run from the first of its frames to the last."""
    if isinstance(given, Iterable) and not hasattr(given, "shape"):
        given = list(given)
        if all(isinstance(each, Tracks) for each in given):
            return Tracklets.from_tracks(given)
    table = to_table(given, (6, 7, 8), _LAYOUT)
    table = np.hstack([table, np.tile((1, 0)[table.shape[1] - 6 :], (len(table), 1))])
    counted = table[:, [0, 1, 7]]
    if not (np.isfinite(counted) & (counted == counted.round()) & (counted >= 0)).all():
        raise InputError("each row's frame, id and label must be whole numbers from 0")
    if (table[:, 4:6] < table[:, 2:4]).any(axis=1).sum() > len(table) / 2:
        raise InputError(
            "most boxes end before they start; give corners x1, y1, x2, y2, not widths and heights"
        )
    frames, ids, labels = counted.T.astype(np.int64)
    first, last = (int(frames.min()), int(frames.max())) if len(frames) else (1, 0)
    numbers = first + np.arange(require_range("the number of frames", last + 1 - first, 0, MAX_FRAMES))
    video = FrameTable.of(numbers, np.full(len(numbers), np.nan))
    return Tracklets.of(frames, ids, table[:, 2:6], table[:, 6], labels, video)


def _require_sound(tracklets: Tracklets) -> None:
    video, ordered = tracklets.video, tracklets.by_track()
    if not ((np.diff(video.numbers) > 0).all() and (np.diff(video.times) > 0).all()):
        raise InputError("the frames' numbers and times must rise; mend one video at a time")
    if not np.isin(tracklets.frames, video.numbers).all():
        raise InputError("some boxes lie in frames that the video does not have")
    if len(twice := np.flatnonzero((np.diff(ordered.ids) == 0) & (np.diff(ordered.frames) == 0))):
        raise InputError(f"id {ordered.ids[twice[0]]} has two boxes in frame {ordered.frames[twice[0]]}")
