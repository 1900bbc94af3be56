"""Mending a tracker's run over a labelled clip, and saying what each step should have decided."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ..datasets.simulation.clip import BoxClip
from ..offline import LearnedLinker, LearnedRefiner, Mender
from ..offline.interface import Targets
from ..offline.linking import Round
from ..offline.mender import prepared
from ..offline.refining import box_features
from ..pipeline import Pipeline
from ..structures import Detections
from ..structures.boxes import TO_CENTER_AND_SIZE, highest
from ..structures.detections import EMBEDDING
from ..structures.recording import Recording
from ..structures.tracklets import FrameTable, Tracklets
from ..tracking.motion.trail import sides_of
from .identities import NOBODY, identify
from .teacher import Lesson

# An end's identity is a vote among its boxes, which fades with this time constant.
_VOTE_SECONDS = 0.5
# What the vote of a false or an unclear box counts.
_LEAST_WEIGHT = 0.05
# A link matters as the root of its shorter piece's seconds, within these limits.
_MATTERING_SECONDS = (0.1, 3.0)
# So many of a clip's boxes are learned from, since neighbours teach the same.
_BOXES = 600


def tracked(pipeline: Pipeline | None, clip: BoxClip, as_reported: bool) -> Tracklets:
    """A tracker's run, either as ``track --offline`` keeps it or as a result file has it. Without a tracker,
    the true tracks."""
    size = clip.image_size if clip.tells_size else None
    video = FrameTable.of(np.arange(len(clip.times)) + 1, clip.times, size)
    if pipeline is None:
        truth = clip.truth[clip.truth.scores != 0]
        return Tracklets.of(truth.frames + 1, truth.ids + 1, truth.boxes, truth.scores, truth.classes, video)
    pipeline.reset(clip.frame_rate)
    recording = Recording()
    for detections in map(pipeline.filter, clip.frames()):
        tracks = pipeline.tracker.update(detections)
        if as_reported and len(detections):
            # A box that was only predicted shows nothing.
            taken = detections[detections.index.searchsorted(tracks.detection_index)]
            looks = {
                name: values * (tracks.detection_index >= 0)[:, None]
                for name, values in taken.features.items()
                if name == EMBEDDING
            }
            detections = Detections.of(
                tracks.boxes, tracks.scores, features=looks, warp=taken.warp, image_size=size
            )
            tracks = replace(tracks, detection_index=detections.index)
        recording.expect(detections)
        recording.settle(tracks)
    return replace(recording.tracklets(), spare=None) if as_reported else recording.tracklets()


def mend(mender: Mender, tracklets: Tracklets, clip: BoxClip) -> tuple[list[Lesson], float]:
    """A lesson for each round of linking, and the share of the links made that were wrong. The lessons share
    out the boxes to refine."""
    truth = replace(clip.truth, ids=np.unique(clip.truth.ids, return_inverse=True)[1])
    clip, tracklets, links = replace(clip, truth=truth), prepared(tracklets), []
    for step in mender.steps:
        if not len(tracklets) or isinstance(step, LearnedRefiner):
            break
        if isinstance(step, LearnedLinker):
            rounds, shown = list(step.rounds(tracklets)), _shown(clip, tracklets)
            links = [(each.inputs, _link_targets(tracklets, each, *shown)) for each in rounds]
            tracklets = replace(tracklets, ids=rounds[-1].after + 1) if rounds else tracklets
        else:
            tracklets = step(tracklets)
        tracklets = tracklets.by_track()
    if not links:
        return [], 0
    features, (offsets, counts) = box_features(tracklets), _box_targets(clip, tracklets)
    shares = np.array_split(clip.random.permutation(len(tracklets))[:_BOXES], len(links))
    lessons = [
        Lesson(inputs._replace(boxes=features[rows]), Targets(*targets, offsets[rows], counts[rows]))
        for (inputs, targets), rows in zip(links, shares, strict=True)
    ]
    wrong = [1 - targets[0][each.chosen] for each, (_, targets) in zip(rounds, links, strict=True)]
    return lessons, float(np.concatenate([[0], *wrong]).mean())


def _shown(clip: BoxClip, tracklets: Tracklets) -> tuple[np.ndarray, np.ndarray]:
    """Each box's object, and how clearly it shows that one."""
    order = tracklets.places.argsort(kind="stable")
    ends = tracklets.places[order].searchsorted(np.arange(1, len(clip.times)))
    scores = tracklets.scores * (tracklets.detection_index >= 0)
    shown = identify(
        clip, [Detections.of(tracklets.boxes[each], scores[each]) for each in np.split(order, ends)]
    )
    identities, _, clearness, _ = (np.concatenate(each)[order.argsort()] for each in zip(*shown, strict=True))
    return identities, clearness


def _link_targets(
    tracklets: Tracklets, linking: Round, identities: np.ndarray, clearness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probability that a box near the end and one near the start show the same object."""
    pieces, times, count = linking.before, tracklets.times, len(linking.inputs.tracks)
    limits = highest(pieces, times, count, -np.inf), -highest(pieces, -times, count, -np.inf)
    votes = []
    for limit, owners in zip(limits, (linking.inputs.rows, linking.inputs.columns), strict=True):
        weights = np.maximum(clearness, _LEAST_WEIGHT) * np.exp(
            -np.abs(times - limit[pieces]) / _VOTE_SECONDS
        )
        # The first column is NOBODY's.
        table = csr_array((weights, (pieces, identities - NOBODY))).toarray() ** 2
        votes.append((table / table.sum(axis=1, keepdims=True))[owners])
    is_same = (votes[0] * votes[1])[:, 1:].sum(axis=1)
    # Which way a false piece goes on is no matter, if it stays false.
    is_known = 1 - votes[0][:, 0] * votes[1][:, 0]
    seconds = (limits[0] - limits[1]).clip(*_MATTERING_SECONDS)
    shorter = np.minimum(seconds[linking.inputs.rows], seconds[linking.inputs.columns])
    return np.minimum(is_same / np.maximum(is_known, _LEAST_WEIGHT), 1), is_known * np.sqrt(shorter)


def _box_targets(clip: BoxClip, tracklets: Tracklets) -> tuple[np.ndarray, np.ndarray]:
    truth, identities = clip.truth, _shown(clip, tracklets)[0]
    rows = np.full((len(clip.times), truth.ids.max(initial=0) + 2), -1)
    rows[truth.frames, truth.ids] = np.arange(len(truth))
    rows = rows[tracklets.places, identities]
    true = np.vstack([truth.boxes @ TO_CENTER_AND_SIZE, np.full(4, np.nan)])[rows]
    positions = tracklets.boxes @ TO_CENTER_AND_SIZE
    return (true - positions) / sides_of(positions), np.append(np.where(truth.scores != 0, 1, np.nan), 1)[
        rows
    ]
