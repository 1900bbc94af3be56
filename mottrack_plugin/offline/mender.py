"""The steps of mending, one after another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..structures.boxes import is_usable
from ..structures.tracklets import Tracklets
from .cadence import detected_frames, with_skipped_frames
from .measures import with_crowd_shifts
from .runs import run_bounds
from .step import Step


class Mender:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps

    def __call__(self, tracklets: Tracklets) -> Tracklets:
        """The result is ordered by frame and id. Its ids count from 1 in the order of the tracks' starts."""
        mended = prepared(tracklets)
        for step in self.steps:
            mended = step(mended).by_track() if len(mended) else mended
        mended = renumbered(with_skipped_frames(mended, tracklets.video))
        return replace(_with_usual_labels(mended).in_frame_order(), spare=None)


def _with_usual_labels(tracklets: Tracklets) -> Tracklets:
    """Each track gets the label that it had most."""
    kinds, counts = np.unique(tracklets.ids + 1j * tracklets.labels, return_counts=True)
    usual = np.zeros(tracklets.ids.max(initial=0) + 1, dtype=np.int64)
    rarest_first = kinds[counts.argsort(kind="stable")]
    usual[rarest_first.real.astype(int)] = rarest_first.imag
    return replace(tracklets, labels=usual[tracklets.ids])


def prepared(tracklets: Tracklets) -> Tracklets:
    """What follows from here does not depend on the order of the rows, or on the numbers of the ids."""
    tracklets = renumbered(tracklets[is_usable(tracklets.boxes, None)])
    tracklets = replace(tracklets, former_ids=tracklets.ids)
    return with_crowd_shifts(tracklets.in_video(detected_frames(tracklets)))


def renumbered(tracklets: Tracklets) -> Tracklets:
    """Tracks that begin together are ordered by their boxes."""
    ordered = tracklets.by_track()
    firsts, lasts = run_bounds(ordered.ids)
    table = np.column_stack([ordered.frames, ordered.boxes, ordered.scores, ordered.labels])
    keys = [(*table[a].tolist(), table[a : b + 1].tobytes()) for a, b in zip(firsts, lasts, strict=True)]
    ranks = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
    return replace(ordered, ids=1 + ranks.repeat(lasts - firsts + 1)).by_track()
