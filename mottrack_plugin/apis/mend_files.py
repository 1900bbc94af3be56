"""Mending result files, and tracking offline."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..formats.background import read_ahead
from ..formats.frames import Frame
from ..formats.mot_text import Rows
from ..formats.sequence import split_frames
from ..formats.sources import Source
from ..perception.box_following import BoxFollowing
from ..structures import Tracks
from ..structures.overlaps import TooManyOverlaps
from ..structures.recording import Recording
from ..tracking.filtering import as_probabilities
from .frame_loop import Feeding, frames_for, tracked_frames
from .tracker import Tracker

if TYPE_CHECKING:
    from ..offline import Mender


def tracked_offline(
    tracker: Tracker,
    mender: "Mender",
    source: Source,
    detections: Rows | None,
    feeding: Feeding,
) -> Iterator[tuple[Frame, Tracks]]:
    """As ``tracked_frames``, but the first frame comes only when all are tracked."""
    recording = Recording()
    try:
        for _ in tracked_frames(tracker, source, detections, replace(feeding, keep_images=False), recording):
            pass
    except (InputError, OSError, KeyboardInterrupt):
        # The frames so far are still good.
        with suppress(Exception):
            yield from _mended(mender, recording)
        raise
    mended = _mended(mender, recording)
    yield from _with_images(mended, source, detections, feeding)


def read_own_results(source: Source, path: Path, split: str) -> Rows:
    """The file's rows, or a refusal if any lies outside the frames that are to be mended."""
    rows, length = source.read_results(path), source.footage.length
    frames = split_frames(split, length or int(rows.frames.max(initial=0)))
    if split != "all" and len(rows.between(frames.start, frames.stop - 1)) < len(rows):
        raise InputError(
            f"{path}: has boxes outside {split}, which is frames {frames.start} to {frames.stop - 1}"
        )
    return rows


def mended_results(
    reader: Tracker,
    mender: "Mender",
    source: Source,
    path: Path,
    results: Rows,
    feeding: Feeding,
) -> Iterator[tuple[Frame, Tracks]]:
    """``reader`` tracks nothing. It takes the camera's motion and the boxes' appearance from any frames."""
    ids = np.unique(results.ids, return_inverse=True)[1] + 1
    results, recording = replace(results, ids=ids, scores=as_probabilities(results.scores)), Recording()
    following, unread = BoxFollowing(), len(results)
    try:
        for frame, rows in frames_for(reader, source, results, replace(feeding, keep_images=False)):
            here = results.at(frame.number)
            if frame.image is not None and reader.uses_frames and not following.is_settled:
                following.add(frame.image, here.ids, here.boxes)
            if following.is_settled and following.is_foreign:
                break
            recording.expect(
                reader.prepare(frame.image, rows, time=frame.time), reader.pipeline.appearance_feature
            )
            index, unread = np.arange(len(here)), unread - len(here)
            recording.settle(
                Tracks(frame.number, here.ids, here.boxes, here.scores, here.classes - 1, index, frame.time)
            )
        if following.is_foreign:
            raise InputError(
                f"{path}: its boxes do not move with what {source.name} shows. They seem to be from another "
                "video, another resolution or other frame numbers. If they are right, give --no-frames"
            )
        if unread:
            raise InputError(f"{path}: {unread} of its boxes lie in frames that {source.name} does not have")
        mended = _mended(mender, recording, has_spare=False)
    except TooManyOverlaps as error:
        raise InputError(f"{path}: {error}") from error
    return _with_images(mended, source, results, feeding)


def _mended(mender: "Mender", recording: Recording, has_spare: bool = True) -> Iterator[tuple[Frame, Tracks]]:
    if not len(recording):
        return iter(())
    tracklets = recording.tracklets()
    mended = recording.to_stored(mender(tracklets if has_spare else replace(tracklets, spare=None)))
    return ((Frame(each.frame, each.time), each) for each in mended.by_frame())


def _with_images(
    mended: Iterator[tuple[Frame, Tracks]],
    source: Source,
    rows: Rows | None,
    feeding: Feeding,
) -> Iterator[tuple[Frame, Tracks]]:
    """A whole video's images would not fit in memory, so any that are wanted are read a second time."""
    if not feeding.keep_images:
        return mended
    detected = None if rows is None else rows.frames
    frames = source.frames(feeding.split, True, feeding.frame_rate, detected, needs_images=False)[1]
    return ((frame, tracks) for frame, (_, tracks) in zip(read_ahead(frames), mended, strict=False))
