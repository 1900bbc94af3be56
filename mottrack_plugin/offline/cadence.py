"""Tracks that have boxes in every n-th frame only, since the detector skipped the others."""

from dataclasses import replace

import numpy as np

from ..structures.tracklets import FrameTable, Tracklets
from .filling import held_to_the_end, straight_lines

# Tracks that only flicker leave few frames empty. A cadence leaves about half of them so, or more.
_MOST_SEEN_SHARE = 0.55
# Fewer steps of tracks show no cadence.
_FEWEST_STEPS = 5


def detected_frames(tracklets: Tracklets) -> FrameTable:
    """The video without the frames that the detector skipped. The rows must be ordered by track."""
    video, places = tracklets.video, tracklets.places
    is_seen = np.zeros(len(video.times), dtype=bool)
    is_seen[places] = True
    is_seen[tracklets.spare.places if tracklets.spare else []] = True
    goes_on = np.diff(tracklets.ids) == 0
    strides, seen = np.diff(places)[goes_on], np.diff(is_seen.cumsum()[places])[goes_on]
    if len(strides) < _FEWEST_STEPS or np.median(seen / strides) > _MOST_SEEN_SHARE:
        return video
    # Where the picture is empty, the detector is taken to have kept its pace.
    everywhere, stride = np.arange(len(is_seen)), round(np.median(strides))
    since = everywhere - np.maximum.accumulate(np.where(is_seen, everywhere, 0))
    kept = np.flatnonzero(since % stride == 0)
    shifts = np.diff(video.drift[kept, :2], axis=0, prepend=0) + 0 * video.shifts[kept]
    is_cut = np.diff(video.shots[kept], prepend=0) > 0
    return FrameTable(video.numbers[kept], video.times[kept], shifts, is_cut, video.image_size)


def with_skipped_frames(tracklets: Tracklets, video: FrameTable) -> Tracklets:
    """Back in the whole ``video``, with straight lines from each detected frame to the next."""
    whole = replace(tracklets, video=video)
    lasting = whole[tracklets.places == len(tracklets.video.times) - 1]
    return whole.joined([straight_lines(whole, np.diff(tracklets.places) == 1), held_to_the_end(lasting)])
