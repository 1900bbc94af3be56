"""The work of ``Tracker.stream``."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from ..errors import InputError, require_range
from ..formats.source_names import find_all_sources
from ..formats.sources import Remote, Source
from ..formats.video import Video
from ..structures import Tracks
from .frame_loop import Feeding, tracked_frames
from .square_pixels import SquarePixels
from .tracker import Tracker

Stream = Iterator[tuple[np.ndarray | None, Tracks]]


def stream_images(
    tracker: Tracker,
    source: str | Path | int,
    detections: str | Path | None,
    detect_every: int,
    reconnect_seconds: float,
) -> Stream:
    """A bad path is refused at once, before the first frame is asked for."""
    feeding = Feeding(keep_images=True, detect_every=detect_every, title=None)
    require_range("reconnect_seconds", reconnect_seconds, 0)
    sources = find_all_sources([source], detections)
    return chain.from_iterable(
        _from_remote(tracker, each, feeding, reconnect_seconds)
        if isinstance(each, Remote)
        else _from_file(tracker, each, feeding)
        for each in sources
    )


def _from_remote(tracker: Tracker, remote: Remote, feeding: Feeding, reconnect_seconds: float) -> Stream:
    from ..formats.live import LiveFrames
    from .live_loop import tracked_live
    from .remotes import downloaded, first_answer, require_no_boxes

    response, is_file = first_answer(remote)
    if is_file and response is not None:
        with downloaded(remote, response, reconnect_seconds) as source:
            yield from _from_file(tracker, source, feeding)
        return
    require_no_boxes(remote)
    tracker.detector.get()
    for frame, tracks in tracked_live(
        tracker, LiveFrames(remote.place, response, reconnect_seconds), feeding
    ):
        yield frame.image, tracks


def _from_file(tracker: Tracker, source: Source, feeding: Feeding) -> Stream:
    """One frame is held back, so that all the tracks still alive can end on the video's last."""
    feeding = replace(feeding, keep_images=isinstance(source.footage, Video) or bool(source.footage.images))
    held, own_size, own_rate = None, tracker.image_size, tracker.frame_rate
    try:
        for each in tracked_frames(
            tracker, source, source.read_detections(tracker.classes is not None), feeding
        ):
            if held is not None:
                yield held[0].image, held[1]
            held = each
    except InputError:
        if held is not None:
            yield held[0].image, held[1]
        raise
    finally:
        tracker.image_size, tracker.frame_rate = own_size, own_rate
    if held is not None:
        frame, tracks = held
        is_square = source.detections_path is None or tracker.needs_frames
        square = SquarePixels.of(frame) if is_square else SquarePixels()
        rest = square.tracks_to_stored(replace(tracks, ended=tracker.finish())).ended
        yield frame.image, replace(tracks, ended=tracks.ended.joined(rest))
