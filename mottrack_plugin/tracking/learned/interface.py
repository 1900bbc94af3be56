"""What goes into the association network, what comes out, and what should have."""

from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

Array = TypeVar("Array")

# Stored with the weights. Raise it when the meaning of any input or output changes.
LAYOUT = 2
TRACK_FEATURES, DETECTION_FEATURES, PAIR_FEATURES, APPEARANCE_FEATURES = 71, 35, 18, 12
# The feature of a pair that is 4 * IoU - 2, for its IoU with the prediction.
PAIR_IOU = 12
# Offsets are shares of a box's side. This factor brings the usual ones near 1.
OFFSET_GAIN = 10


class Inputs(NamedTuple, Generic[Array]):
    """One row of features for each track, detection and pair, and the track and detection of each pair.

    A track's features begin with its displacements, and a pair's with its offset, both times ``OFFSET_GAIN``.
    ``appearance`` has a row for each pair too. It is evidence for a match where positive, and 0 if unknown.
    """

    tracks: Array
    detections: Array
    pairs: Array
    appearance: Array
    rows: Array
    columns: Array


class Decisions(NamedTuple, Generic[Array]):
    """Log-odds, and boxes as offsets of centre and size from the prediction, in its sides.

    Attributes:
        match_odds: (P,), that the detection continues the track.
        matched_odds, matched_offsets: (P,) and (P, 4). If it does: the box to report, and that it is right.
        missed_odds, missed_offsets: (M,) and (M, 4), the same for a track that gets no detection.
        return_odds: (M,), that such a track's object will be detected again.
        birth_odds: (N,), that a detection which continues no track is an object.
    """

    match_odds: Array
    matched_odds: Array
    matched_offsets: Array
    missed_odds: Array
    missed_offsets: Array
    return_odds: Array
    birth_odds: Array


class Targets(NamedTuple, Generic[Array]):
    """NaN stands where there is nothing to learn. Offsets are those of ``Decisions``.

    Attributes:
        is_same: (P,), 1 if the detection shows the object that the track has mostly followed, and 0 if not.
        follows: (P,), the same for the object that it followed last.
        matched_offsets: (P, 4), for a pair that was matched: where the detection's object truly is.
        matched_counts: (P,), for such a pair: 1 if its box counts when it is near enough, and 0 if never.
        missed_offsets, missed_counts: (M, 4) and (M,), the same for a track that got no detection.
        returns: (M,), whether such a track's object was detected again.
        is_object: (N,), for a detection that continued no track.
    """

    is_same: Array
    follows: Array
    matched_offsets: Array
    matched_counts: Array
    missed_offsets: Array
    missed_counts: Array
    returns: Array
    is_object: Array


class Network(Protocol):
    def decide(self, inputs: Inputs[np.ndarray]) -> Decisions[np.ndarray]: ...
