"""Mending tracks in a program."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..pipeline.mending import build_mender
from ..structures import Tracks
from ..structures.tracklets import Tracklets
from ..tracking.filtering import as_probabilities


def mend(tracklets: Tracklets | Iterable[Tracks], **settings: Any) -> Tracklets:
    """Cut, link, fill and smooth the tracks of one whole video. The input is left as it is.

    Args:
        tracklets: They may also be the ``Tracks`` of each frame, as a ``Tracker`` gave them.
        settings: Any of the steps' settings, such as ``keep_threshold=0.3``, or other ``steps``.
    """
    mender = build_mender(settings)
    if not isinstance(tracklets, Tracklets):
        tracklets = Tracklets.from_tracks(tracklets)
    _require_sound(tracklets)
    return mender(replace(tracklets, scores=as_probabilities(tracklets.scores)))


def _require_sound(tracklets: Tracklets) -> None:
    video, ordered = tracklets.video, tracklets.by_track()
    if not ((np.diff(video.numbers) > 0).all() and (np.diff(video.times) > 0).all()):
        raise InputError("the frames' numbers and times must rise; mend one video at a time")
    if not np.isin(tracklets.frames, video.numbers).all():
        raise InputError("some boxes lie in frames that the video does not have")
    if len(twice := np.flatnonzero((np.diff(ordered.ids) == 0) & (np.diff(ordered.frames) == 0))):
        raise InputError(f"id {ordered.ids[twice[0]]} has two boxes in frame {ordered.frames[twice[0]]}")
