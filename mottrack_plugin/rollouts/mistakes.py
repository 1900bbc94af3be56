"""Tracks with the mistakes that trackers make, for the mending network to learn from."""

from dataclasses import replace

import numpy as np

from ..datasets.simulation.clip import BoxClip, occlusions
from ..offline.measures import contacts
from ..pipeline import Pipeline
from ..structures import Detections
from ..structures.detections import EMBEDDING
from ..structures.recording import Recording
from ..structures.tracklets import FrameTable, Tracklets

# Tracks are swapped only where their boxes overlap by so much.
_SWAPPING_IOU = 0.2
# The ranges of mistakes for each track, and of the seconds that a broken track misses.
_MISTAKE_RATE, _GAP_SECONDS = (0.03, 1.0), (0.02, 2.0)
# Ranges of the hidden share from which labels may lack, and of the share that do. They lack in spells.
_UNLABELLED_HIDDEN_SHARE, _UNLABELLED_SHARE, _SPELL_SECONDS = (0.3, 0.9), (0.1, 0.7), 0.5


def true_tracks(clip: BoxClip) -> Tracklets:
    truth, size = clip.truth[clip.truth.scores != 0], clip.image_size if clip.tells_size else None
    video = FrameTable.of(np.arange(len(clip.times)) + 1, clip.times, size)
    return Tracklets.of(
        truth.frames + 1, truth.ids + 1, truth.boxes, np.ones(len(truth)), truth.classes, video
    )


def with_label_gaps(tracklets: Tracklets, clip: BoxClip) -> Tracklets:
    """Many datasets label no box while its object is hidden, so gaps alone are no sign of mistakes."""
    truth = clip.truth[clip.truth.scores != 0]
    is_hidden = occlusions(truth)[0] > clip.draw(_UNLABELLED_HIDDEN_SHARE)
    is_hidden &= clip.spells(truth, clip.draw(_UNLABELLED_SHARE), _SPELL_SECONDS)
    return tracklets[~is_hidden]


def spoiled(tracklets: Tracklets, clip: BoxClip) -> Tracklets:
    """Some tracks are swapped where they cross. Some get a gap, and half of those another id after it."""
    ids, times, pairs = tracklets.ids.copy(), tracklets.times, contacts(tracklets)
    pairs, is_kept = pairs[pairs.iou >= _SWAPPING_IOU], np.ones(len(ids), dtype=bool)
    swaps, breaks = (clip.random.poisson(clip.draw(_MISTAKE_RATE) * len(set(ids))) for _ in range(2))
    for pair in clip.random.permutation(len(pairs))[:swaps]:
        rows = pairs.rows[pair], pairs.columns[pair]
        first, second = ((ids == ids[each]) & (times >= times[each]) for each in rows)
        ids[first], ids[second] = ids[rows[1]], ids[rows[0]]
    for row in clip.random.permutation(len(ids))[:breaks]:
        later = (ids == ids[row]) & (times > times[row])
        is_kept[later & (times <= times[row] + clip.draw(_GAP_SECONDS))] = False
        if clip.happens(0.5):
            ids[later] = ids.max() + 1
    return replace(tracklets, ids=ids)[is_kept]


def tracked(pipeline: Pipeline, clip: BoxClip, as_reported: bool) -> Tracklets:
    """A tracker's run, with its detections' boxes or with those that it reported."""
    pipeline.reset(clip.frame_rate)
    recording = Recording()
    for detections in map(pipeline.filter, clip.frames()):
        tracks = pipeline.tracker.update(detections)
        if as_reported and len(detections):
            # A box that was only predicted shows nothing.
            taken = detections[detections.index.searchsorted(tracks.detection_index)]
            features = {
                name: values * (tracks.detection_index >= 0)[:, None]
                for name, values in taken.features.items()
                if name == EMBEDDING
            }
            detections = Detections.of(
                tracks.boxes, tracks.scores, features=features, warp=taken.warp, image_size=taken.image_size
            )
            tracks = replace(tracks, detection_index=detections.index)
        recording.expect(detections)
        recording.settle(tracks)
    return recording.tracklets()
