"""What happened to each true identity: which track followed it when, and why that changed."""

from collections import defaultdict
from dataclasses import dataclass

import motmetrics
import numpy as np

from ..association.assignment import hungarian
from ..association.boxes import pairwise_iou
from .official import Comparison

MISSED = -1
_MATCH_IOU = 0.5 - np.finfo(float).eps
_CONTINUITY_BONUS = 1000
_HIDING_IOU = 0.2
_HIDDEN_VISIBILITY = 0.5


@dataclass(frozen=True)
class Stretch:
    """Frames ``first`` to ``last`` of one identity under one ``track``, or ``MISSED``."""

    first: int
    last: int
    track: int


@dataclass(frozen=True)
class Sighting:
    frame: int
    track: int
    box: np.ndarray


@dataclass(frozen=True)
class Switch:
    identity: int
    before: Sighting
    after: Sighting
    cause: str


def trace(comparison: Comparison) -> tuple[dict[int, list[Stretch]], list[Switch]]:
    """Each true identity's timeline, and the identity switches in order. They are as many as IDSW."""
    timelines: dict[int, list[Stretch]] = defaultdict(list)
    last_match: dict[int, tuple[int, int]] = {}
    owner: dict[int, int] = {}
    switches = []
    for frame, kind, identity, track in _events(comparison):
        if kind == "SWITCH":
            before = _sighting(comparison, identity, *last_match[identity])
            after = _sighting(comparison, identity, frame, track)
            cause = _likely_cause(comparison, identity, before, after, owner.get(track))
            switches.append(Switch(identity, before, after, cause))
        if track != MISSED:
            last_match[identity], owner[track] = (frame, track), identity
        line = timelines[identity]
        continues = line and (line[-1].last + 1, line[-1].track) == (frame, track)
        line.append(Stretch(line.pop().first if continues else frame, frame, track))
    return dict(sorted(timelines.items())), switches


def _events(comparison: Comparison) -> list[tuple[int, str, int, int]]:
    """motmetrics's events. It is offered only the official matches, since its own differ a little."""
    accumulator = motmetrics.MOTAccumulator()
    partner: dict[int, int] = {}
    for frame, iou in zip(comparison.frames.tolist(), comparison.data["similarity_scores"], strict=True):
        identities, tracks = comparison.truth.at(frame).ids, comparison.results.at(frame).ids
        distances = np.full((len(identities), len(tracks)), np.nan)
        if distances.size:
            previous = np.array([partner.get(each, MISSED) for each in identities.tolist()])
            gains = np.where(iou >= _MATCH_IOU, iou + _CONTINUITY_BONUS * (previous[:, None] == tracks), 0)
            rows, columns = hungarian(-gains, 0)
            distances[rows, columns] = 1 - iou[rows, columns]
            partner = dict(zip(identities[rows].tolist(), tracks[columns].tolist(), strict=True))
        accumulator.update(identities, tracks, distances, frameid=frame)
    events = accumulator.events.reset_index()
    events = events[events.Type.isin(["MATCH", "SWITCH", "MISS"])].fillna({"HId": MISSED})
    fields = (events.FrameId, events.Type, events.OId.astype(np.int64), events.HId.astype(np.int64))
    return list(zip(*(each.tolist() for each in fields), strict=True))


def _sighting(comparison: Comparison, identity: int, frame: int, track: int) -> Sighting:
    here = comparison.truth.at(frame)
    return Sighting(frame, track, here.boxes[here.ids == identity][0])


def _likely_cause(
    comparison: Comparison, identity: int, before: Sighting, after: Sighting, owner: int | None
) -> str:
    """``owner`` is the identity that the new track last followed."""
    has_gap = after.frame > before.frame + 1
    if owner is not None and owner != identity:
        return "took another's id after a gap" if has_gap else "swapped with a neighbour"
    tracks = comparison.results.at(after.frame)
    if (pairwise_iou(after.box[None], tracks.boxes[tracks.ids == before.track]) >= _MATCH_IOU).any():
        return "two tracks on one object"
    if before.track in tracks.ids:
        return "its track drifted away"
    if owner == identity:
        return "back to an earlier id"
    middle = comparison.truth.at((before.frame + after.frame + 1) // 2)
    own, others = middle[middle.ids == identity], middle[middle.ids != identity]
    if not len(own):
        return "new id after leaving the scene"
    is_covered = (pairwise_iou(own.boxes, others.boxes) > _HIDING_IOU).any()
    if is_covered or own.visibility[0] < _HIDDEN_VISIBILITY:
        return "new id after an occlusion"
    return "new id after being missed" if has_gap else "new id in plain view"
