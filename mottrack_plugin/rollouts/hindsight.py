"""Mending a tracker's run over a labelled clip, and saying what each step should have decided."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ..datasets.simulation.clip import BoxClip
from ..offline import LearnedLinker, LearnedRefiner, Mender
from ..offline.interface import Inputs, Targets
from ..offline.linking import Round
from ..offline.mender import prepared
from ..offline.refining import box_features
from ..structures import Detections
from ..structures.boxes import TO_CENTER_AND_SIZE
from ..structures.tracklets import Tracklets
from ..tracking.motion.trail import sides_of
from .identities import NOBODY, identify
from .teacher import Lesson

# An end's identity is a vote among its boxes, which fades with this time constant.
_VOTE_SECONDS = 0.5
# What the vote of a false or an unclear box counts.
_LEAST_WEIGHT = 0.05
# A lesson has the links of about so many ends, and so many boxes.
_ENDS, _BOXES = 100, 150


def mend(
    mender: Mender, tracklets: Tracklets, clip: BoxClip, cost: float = 1.0
) -> tuple[list[Lesson], float]:
    """Lessons from one round of linking, which share out the boxes to refine, and the share of the links
    that were wrong in that round. ``cost`` is a factor on the links' loss."""
    truth = replace(clip.truth, ids=np.unique(clip.truth.ids, return_inverse=True)[1])
    clip, tracklets, lessons = replace(clip, truth=truth), prepared(tracklets), []
    for step in mender.steps:
        if not len(tracklets) or isinstance(step, LearnedRefiner):
            break
        if not isinstance(step, LearnedLinker):
            tracklets = step(tracklets).by_track()
        elif rounds := list(step.rounds(tracklets)):
            # The first round has the most mistakes in view.
            linking = rounds[0 if clip.happens(0.5) else clip.random.integers(len(rounds))]
            is_same, weights = _link_targets(tracklets, linking, *_shown(clip, tracklets))
            lessons = _sliced(linking, is_same, cost * weights)
            stands = linking.before.following[linking.inputs.rows] == linking.inputs.columns
            error_rate = (1 - is_same) @ (weights * stands) / (weights @ stands + 1)
            tracklets = replace(tracklets, ids=rounds[-1].after.ids + 1).by_track()
    if not lessons:
        return [], 0
    features, (offsets, counts) = box_features(tracklets), _box_targets(clip, tracklets)
    shares = np.array_split(clip.random.permutation(len(tracklets))[: _BOXES * len(lessons)], len(lessons))
    return [
        Lesson(inputs._replace(boxes=features[rows]), Targets(*targets, offsets[rows], counts[rows]))
        for (inputs, targets), rows in zip(lessons, shares, strict=True)
    ], float(error_rate)


def _sliced(
    linking: Round, is_same: np.ndarray, weights: np.ndarray
) -> list[tuple[Inputs[np.ndarray], tuple[np.ndarray, np.ndarray]]]:
    """Short stretches of time, so that a batch shows many videos. Each has the links from its ends, and for
    context the other links to the same starts."""
    inputs, chains, found = linking.inputs, linking.before, []
    ends = np.unique(inputs.rows)
    ends = ends[(chains.frames + chains.lasts - chains.firsts)[ends].argsort()]
    for part in np.array_split(ends, len(ends) // _ENDS + 1):
        is_own = np.isin(inputs.rows, part)
        links = np.flatnonzero(np.isin(inputs.columns, inputs.columns[is_own]))
        (tracks, rows), (detections, columns) = (
            np.unique(each[links], return_inverse=True) for each in (inputs.rows, inputs.columns)
        )
        features = inputs.tracks[tracks], inputs.detections[detections], inputs.pairs[links]
        sliced = Inputs(*features, inputs.appearance[links], inputs.boxes, rows, columns)
        found.append((sliced, (is_same[links], (weights * is_own)[links])))
    return found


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
    """The probability that a box shortly before the end and one shortly after the start show one object."""
    chains, times, votes = linking.before, tracklets.times, []
    pieces = np.arange(len(chains)).repeat(chains.lasts - chains.firsts + 1)
    for limits, earlier, direction, owners in (
        (times[chains.lasts], chains.preceding, 1, linking.inputs.rows),
        (times[chains.firsts], chains.following, -1, linking.inputs.columns),
    ):
        weights = np.maximum(clearness, _LEAST_WEIGHT) * _faded(times - limits[pieces])
        # The first column is NOBODY's.
        table = csr_array((weights, (pieces, identities - NOBODY))).toarray()
        carried = _faded(limits - limits[earlier]) * (earlier >= 0)
        for piece in limits.argsort()[::direction]:
            table[piece] += carried[piece] * table[earlier[piece]]
        votes.append((table**2 / (table**2).sum(axis=1, keepdims=True))[owners])
    is_same = (votes[0] * votes[1])[:, 1:].sum(axis=1)
    # Which way a false piece goes on is no matter, if it stays false.
    is_known = 1 - votes[0][:, 0] * votes[1][:, 0]
    return np.minimum(is_same / np.maximum(is_known, _LEAST_WEIGHT), 1), is_known * linking.weights


def _faded(seconds: np.ndarray) -> np.ndarray:
    return np.exp(-np.abs(seconds) / _VOTE_SECONDS)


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
