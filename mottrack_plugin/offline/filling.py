"""Proposing boxes for the frames in which a track has none."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TASK_UTILS

from ..structures.boxes import is_usable
from ..structures.overlaps import find_overlaps
from ..structures.tracklets import Tracklets
from ..tracking.assigners.solvers import best_pairs
from ..tracking.part import option
from .runs import counted_out, run_bounds
from .step import Step

# A track's speed at its end is that over so many boxes.
_SPEED_BOXES = 5


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class SnappingFiller(Step):
    """Draws straight lines across gaps, and on from both ends of each track. Where such a box overlaps a
    spare detection, it takes that instead.

    Args:
        fill_seconds: Longer gaps stay empty.
        extend_seconds, guess_seconds: How far a track is extended, and how far without a detection.
        snap_iou: Raising it takes fewer detections.
    """

    fill_seconds: float = option(3.0)
    extend_seconds: float = option(1.5)
    guess_seconds: float = option(0.2)
    snap_iou: float = option(0.5, high=1)

    def __call__(self, tracklets: Tracklets) -> Tracklets:
        spare, lines = tracklets.spare or tracklets[:0], self._lines(tracklets)
        spare = spare[spare.frames.argsort(kind="stable")]
        rows, columns = self._snaps(lines, spare)
        found = tracklets.joined([replace(spare[columns], ids=lines.ids[rows])]).by_track()
        spare = spare[np.setdiff1d(np.arange(len(spare)), columns)]
        added = [self._lines(found), *self._extensions(found, spare, -1), *self._extensions(found, spare, 1)]
        return found.joined(added)

    def _lines(self, tracklets: Tracklets) -> Tracklets:
        return straight_lines(tracklets, np.diff(tracklets.times) <= self.fill_seconds)

    def _extensions(self, tracklets: Tracklets, spare: Tracklets, direction: int) -> list[Tracklets]:
        """All tracks go on one frame at a time. ``spare`` is ordered by frame."""
        video, steady = tracklets.video, tracklets.steady_boxes
        others, rows = run_bounds(tracklets.ids)[::direction]
        inner = rows - direction * np.minimum(np.abs(rows - others), _SPEED_BOXES)
        seconds = np.abs(tracklets.times[rows] - tracklets.times[inner])[:, None] + video.interval / 2
        moves = (steady[rows] - steady[inner]).reshape(-1, 2, 2).mean(axis=1)
        last, velocities, added = tracklets[rows], np.tile(moves, 2) / seconds, []
        ended = seen = last.times
        while len(last):
            places = (last.places + direction).clip(0, len(video.times) - 1)
            times = video.times[places]
            boxes = last.steady_boxes + velocities * np.abs(times - last.times)[:, None] + video.drift[places]
            goes_on = (places != last.places) & (video.shots[places] == video.shots[last.places])
            goes_on &= (np.abs(times - ended) <= self.extend_seconds) & is_usable(boxes, video.image_size)
            last = _guesses(last, places, boxes)
            rows, columns = self._snaps(last, spare)
            for name in ("boxes", "scores", "detection_index"):
                getattr(last, name)[rows] = getattr(spare, name)[columns]
            seen = np.where(last.detection_index >= 0, times, seen)
            goes_on &= np.abs(times - seen) <= self.guess_seconds
            last, velocities, ended, seen = last[goes_on], velocities[goes_on], ended[goes_on], seen[goes_on]
            added.append(last)
        return added

    def _snaps(self, guesses: Tracklets, spare: Tracklets) -> tuple[np.ndarray, np.ndarray]:
        starts, ends = (
            spare.frames.searchsorted(np.unique(guesses.frames), each) for each in ("left", "right")
        )
        owners, serials = counted_out(ends - starts)
        pairs = find_overlaps(guesses, spare[near := starts[owners] + serials])
        is_alike = guesses.labels[pairs.rows] == spare.labels[near[pairs.columns]]
        pairs = pairs[best_pairs(pairs.rows, pairs.columns, (pairs.iou - self.snap_iou) * is_alike)]
        return pairs.rows, near[pairs.columns]


def straight_lines(tracklets: Tracklets, is_wanted: np.ndarray) -> Tracklets:
    """Boxes for the frames between two rows of one track and shot. ``is_wanted`` has a mark for each two."""
    video, places, times = tracklets.video, tracklets.places, tracklets.times
    is_filled = is_wanted & (np.diff(tracklets.ids) == 0) & (np.diff(video.shots[places]) == 0)
    rows, serials = counted_out((np.diff(places) - 1) * is_filled)
    places = places[rows] + 1 + serials
    share = ((video.times[places] - times[rows]) / np.diff(times)[rows])[:, None]
    boxes = tracklets.steady_boxes
    boxes = boxes[rows] + share * (boxes[rows + 1] - boxes[rows]) + video.drift[places]
    scores = np.minimum(tracklets.scores[rows], tracklets.scores[rows + 1])
    return _guesses(replace(tracklets[rows], scores=scores), places, boxes)


def held_to_the_end(tracklets: Tracklets) -> Tracklets:
    """Each box again, at its place in the scene, in the few frames from its own to the video's last."""
    video = tracklets.video
    rows, serials = counted_out(len(video.times) - 1 - tracklets.places)
    held, places = tracklets[rows], tracklets.places[rows] + 1 + serials
    guesses = _guesses(held, places, held.steady_boxes + video.drift[places])
    return guesses[video.shots[places] == video.shots[held.places]]


def _guesses(models: Tracklets, places: np.ndarray, boxes: np.ndarray) -> Tracklets:
    """Boxes of the same tracks that no detector gave."""
    return replace(
        models,
        frames=models.video.numbers[places],
        boxes=boxes,
        scores=models.scores.copy(),
        detection_index=np.full(len(models), -1),
        former_ids=np.zeros_like(models.ids),
        embeddings=np.zeros_like(models.embeddings),
    )
