"""What happened to each true identity: which track followed it when, and why that changed."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..structures.boxes import pairwise_iou
from ..structures.overlaps import EPSILON
from .counts import MATCH_IOU, Comparison

MISSED = -1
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
    truth, matches = comparison.truth, comparison.matches
    tracks = np.full(len(truth), MISSED)
    tracks[matches.rows] = comparison.results.ids[matches.columns]
    timelines: dict[int, list[Stretch]] = defaultdict(list)
    last_match: dict[int, Sighting] = {}
    owner: dict[int, int] = {}
    switches = []
    columns = (truth.frames.tolist(), truth.ids.tolist(), tracks.tolist(), truth.boxes)
    for frame, identity, track, box in zip(*columns, strict=True):
        if track != MISSED:
            before, after = last_match.get(identity), Sighting(frame, track, box)
            if before is not None and before.track != track:
                cause = _likely_cause(comparison, identity, before, after, owner.get(track))
                switches.append(Switch(identity, before, after, cause))
            last_match[identity], owner[track] = after, identity
        line = timelines[identity]
        continues = line and (line[-1].last + 1, line[-1].track) == (frame, track)
        line.append(Stretch(line.pop().first if continues else frame, frame, track))
    return dict(sorted(timelines.items())), switches


def _likely_cause(
    comparison: Comparison, identity: int, before: Sighting, after: Sighting, owner: int | None
) -> str:
    """``owner`` is the identity that the new track last followed."""
    has_gap = after.frame > before.frame + 1
    if owner is not None and owner != identity:
        return "took another's id after a gap" if has_gap else "swapped with a neighbour"
    tracks = comparison.results.at(after.frame)
    old = tracks.boxes[tracks.ids == before.track]
    if len(old):
        is_on_object = pairwise_iou(after.box[None], old).item() >= MATCH_IOU - EPSILON
        return "two tracks on one object" if is_on_object else "its track drifted away"
    if owner == identity:
        return "back to an earlier id"
    middle = comparison.truth.at((before.frame + after.frame + 1) // 2)
    is_own = middle.ids == identity
    if not is_own.any():
        return "new id after leaving the scene"
    own = is_own.argmax()
    is_covered = ((pairwise_iou(middle.boxes[own, None], middle.boxes) > _HIDING_IOU) & ~is_own).any()
    if is_covered or middle.visibility[own] < _HIDDEN_VISIBILITY:
        return "new id after an occlusion"
    return "new id after being missed" if has_gap else "new id in plain view"
