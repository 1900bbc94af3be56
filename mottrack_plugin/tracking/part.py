"""What all of a tracker's parts share: options with stated ranges, and a memory for each track."""

import math
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Self

import numpy as np

from ..errors import InputError, require_range
from ..structures import Detections
from .table import TrackTable

# For an option that is divided by.
ABOVE_ZERO = 1e-6


def option(
    default: Any = MISSING, low: float = 0, high: float = math.inf, search: tuple[float, float] | None = None
) -> Any:
    """A part's field that holds a number, or a tuple of them, between ``low`` and ``high``.

    Without a ``default``, the tracker's config must give it. ``mottrack tune`` tries values in ``search``.
    """
    return field(default=default, metadata={"range": (low, high), "search": search})


@dataclass(kw_only=True)
class Part:
    """A part's constructor arguments are the tracker's settings: each setting reaches every part that
    has an argument of its name. Every stream gets a copy of each part, so a part may keep state.

    Attributes:
        is_active: False leaves the part out, where its settings switch it off.
        needs_image: ``describe`` is called, and the tracker refuses to run without frames.
        needs_embeddings: ``features["embedding"]`` must hold the detector's embeddings.
        needs_scorer: The features of a trained pair scorer must be there.
        keeps_image: ``Detections.image`` must be there.
    """

    needs_image = needs_embeddings = needs_scorer = keeps_image = False

    def __post_init__(self) -> None:
        for each in fields(self):
            if "range" in each.metadata:
                _check_option(each.name, getattr(self, each.name), each.default, *each.metadata["range"])
            elif each.type is bool and getattr(self, each.name) not in (True, False):
                raise InputError(f"{each.name} is {getattr(self, each.name)!r}; it must be True or False")

    @property
    def is_active(self) -> bool:
        return True

    def describe(self, image: np.ndarray, detections: Detections) -> dict[str, np.ndarray]:
        """Further ``Detections.features``, read from the BGR image before the tracker sees the frame."""
        return {}

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        """What to remember of tracks that start with these detections: columns of ``TrackTable.state``."""
        return {}

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        """Update those columns: each of ``rows`` takes its row of ``detections``, and the rest take none."""


class SharedWeights:
    """A base for objects that hold weights and no state. Copies of a tracker all use the same one."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def _check_option(name: str, value: Any, default: Any, low: float, high: float) -> None:
    if value is None and default is None:
        return
    if not isinstance(default, tuple):
        require_range(name, value, low, high)
    elif np.shape(value) != (len(default),):
        raise InputError(f"{name} is {value!r}; it must be {len(default)} numbers, such as {default}")
    else:
        for each in value:
            require_range(name, each, low, high)
