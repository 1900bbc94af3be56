"""Tracks as rows of frame, id, x1, y1, x2, y2, and ways to read a mended result."""

import numpy as np


def walk(track, frames, start, velocity=(0, 0), size=(40, 100)):
    """``start`` is where the top left corner would be in frame 0."""
    frames = np.array(frames)
    corners = start + np.outer(frames, velocity)
    return np.column_stack([frames, np.full(len(frames), track), corners, corners + size]).astype(float)


def with_noise(rows, pixels=0.7):
    """As a detector would give them, with scores."""
    random = np.random.default_rng(0)
    boxes = rows[:, 2:6] + random.normal(0, pixels, (len(rows), 4))
    return np.column_stack([rows[:, :2], boxes, random.uniform(0.85, 0.95, len(rows))])


def crossing(length=120):
    """Two who pass each other in the middle frame, one a little nearer than the other."""
    frames = range(1, length + 1)
    return np.vstack(
        [walk(1, frames, (100, 100), (3, 0)), walk(2, frames, (100 + 3 * length, 112), (-3, 0), (44, 110))]
    )


def swapped(rows, frame):
    rows = rows.copy()
    rows[:, 1] = np.where(rows[:, 0] > frame, 3 - rows[:, 1], rows[:, 1])
    return rows


def as_rows(tracklets):
    return np.column_stack(
        [tracklets.frames, tracklets.ids, tracklets.boxes, tracklets.scores, tracklets.labels]
    )


def identities(truth, rows):
    """Each pair of a true id and the id of the nearest box in its frame."""
    pairs = set()
    for frame, track, *box in truth[:, :6]:
        here = rows[rows[:, 0] == frame]
        pairs.add((int(track), int(here[np.abs(here[:, 2:6] - box).sum(axis=1).argmin(), 1])))
    return pairs
