"""What goes into the mending network, what comes out, and what should have."""

from typing import Generic, NamedTuple, Protocol

import numpy as np

from ..tracking.learned.interface import Array

# Stored with the weights. Raise it when the meaning of any input or output changes.
LAYOUT = 1
PIECE_FEATURES, LINK_FEATURES, APPEARANCE_FEATURES, BOX_FEATURES = 99, 61, 8, 91
# The feature of a link that is 1 if it stands, and else -1.
LINK_STANDS = LINK_FEATURES - 1
SMOOTHERS = 9


class Inputs(NamedTuple, Generic[Array]):
    """Rows of features for the end and the start of each piece, for each link between them, and for each box
    to refine. ``rows`` and ``columns`` are each link's end and start. A step leaves empty what it has not.

    A box's features begin with its offsets to ``SMOOTHERS`` smoothed boxes, times ``OFFSET_GAIN``.
    """

    tracks: Array
    detections: Array
    pairs: Array
    appearance: Array
    boxes: Array
    rows: Array
    columns: Array


class Decisions(NamedTuple, Generic[Array]):
    """The log-odds that a link joins one object and that a box is right, and each box's best offset of centre
    and size, in its sides."""

    link_odds: Array
    box_odds: Array
    box_offsets: Array


class Targets(NamedTuple, Generic[Array]):
    """NaN stands where there is nothing to learn.

    Attributes:
        is_same, link_weights: For each link, whether it joins one object, and how much that matters.
        box_offsets, box_counts: Where each box's object truly is, and whether a box near it counts.
    """

    is_same: Array
    link_weights: Array
    box_offsets: Array
    box_counts: Array


class Network(Protocol):
    def decide(self, inputs: Inputs[np.ndarray]) -> Decisions[np.ndarray]: ...


_WIDTHS = (PIECE_FEATURES, PIECE_FEATURES, LINK_FEATURES, APPEARANCE_FEATURES, BOX_FEATURES)
_NO_ROWS = [*(np.zeros((0, each), np.float32) for each in _WIDTHS), *np.zeros((2, 0), np.int64)]
NO_INPUTS: Inputs[np.ndarray] = Inputs(*_NO_ROWS)
