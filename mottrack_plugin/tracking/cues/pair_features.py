"""How a detection lies relative to a track, as inputs for a learned scorer."""

import numpy as np

from ...structures.boxes import box_centers, box_sizes, pairwise_iou
from ..motion.adaptive import TICKS_PER_SECOND
from ..table import TrackTable

PAIR_CUES = 10
_SETTLED_HITS = 10


def pair_cues(
    table: TrackTable, boxes: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cues (pairs, PAIR_CUES) for the given pairs, and the IoU (M, N) with the predicted boxes.

    None depends on the image's size or on where in it the pair lies. They are: IoU with the
    prediction and with the last box; the centre's distance from the prediction in x and y; the
    change of width and height; the time lost; how settled the track is; the track's best IoU with
    any detection; and the detection's highest IoU with another. The factors bring each to a range of
    about 0 to 2. Trained weights depend on them, so they are no settings.
    """
    predicted = table.boxes
    overlap = pairwise_iou(predicted, boxes)
    crowding = pairwise_iou(boxes, boxes)
    np.fill_diagonal(crowding, 0)
    sizes, places = np.maximum(box_sizes(predicted), 1e-3), rows * len(boxes) + columns
    # Rows of single precision, since a crowd has tens of thousands of pairs.
    of_tracks = np.vstack([box_centers(predicted).T, np.log(sizes).T, ((4, 10) / sizes).T], dtype=np.float32)
    of_boxes = np.vstack([box_centers(boxes).T, np.log(box_sizes(boxes)).T], dtype=np.float32)
    of_tracks = of_tracks.take(rows, axis=1)
    differences = np.abs(of_boxes.take(columns, axis=1) - of_tracks[:4])
    cues = [
        2 * overlap.take(places),
        2 * pairwise_iou(table.last_boxes, boxes).take(places),
        np.log(1 + differences[:2] * of_tracks[4:]),
        4 * np.minimum(differences[2:], 1),
        (np.log(np.maximum(table.lost_seconds * TICKS_PER_SECOND, 1)) / 2).take(rows),
        (np.log(table.hits.clip(1, _SETTLED_HITS)) / 2).take(rows),
        (2 * overlap.max(axis=1, initial=0)).take(rows),
        (2 * crowding.max(axis=1, initial=0)).take(columns),
    ]
    return np.vstack(cues, dtype=np.float32).T, overlap
