"""What all of a tracker's parts share: options with stated ranges, and a memory for each track."""

import math
from dataclasses import MISSING, Field, dataclass, field, fields
from numbers import Real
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
class Options:
    """Checks its fields against their types, and against the ranges that ``option`` gave them."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if each.init:
                setattr(self, each.name, _checked(each, getattr(self, each.name)))


@dataclass(kw_only=True)
class Part(Options):
    """A part's constructor arguments are the tracker's settings: each setting reaches every part that
    has an argument of its name. Every stream gets a copy of each part, so a part may keep state.

    Attributes:
        is_active: False leaves the part out, where its settings switch it off.
        needs_image: ``describe`` is called, and the tracker refuses to run without frames.
        needs_embeddings: ``features["embedding"]`` must hold the detector's embeddings.
        needs_scorer: The features of a trained pair scorer must be there.
        uses_scorer: They are computed for the frames that come with an image.
        keeps_image: ``Detections.image`` must be there.
    """

    needs_image = needs_embeddings = needs_scorer = uses_scorer = keeps_image = False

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

    def rescale(self, table: TrackTable, factors: np.ndarray) -> None:
        """The image's width and height were multiplied by ``factors``. Do the same to columns in pixels."""


class SharedWeights:
    """A base for objects that hold weights and no state. Copies of a tracker all use the same one."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def require_numbers(name: str, value: Any, count: int, meaning: str) -> tuple[Any, ...]:
    """``value`` as a tuple, or a refusal if it is not ``count`` numbers."""
    numbers = tuple(value) if isinstance(value, list | tuple) or np.ndim(value) == 1 else ()
    if len(numbers) != count or not all(isinstance(each, Real) for each in numbers):
        raise InputError(f"{name} is {value!r}; it must be {count} numbers, {meaning}")
    return numbers


def _checked(argument: Field[Any], value: Any) -> Any:
    """The value, if it suits the argument's type and range. A count that is given as 3.0 becomes 3."""
    name, kind, default = argument.name, argument.type, argument.default
    if value is None and (default is None or kind == float | None):
        return None
    if kind is bool and not (np.isscalar(value) and value in (True, False)):
        raise InputError(f"{name} is {value!r}; it must be True or False")
    if "range" in argument.metadata:
        numbers = (value,)
        if isinstance(default, tuple):
            numbers = require_numbers(name, value, len(default), f"such as {default}")
        for each in numbers:
            require_range(name, each, *argument.metadata["range"])
    # Without a range, infinity is allowed: it switches a limit off.
    elif kind in (int, float, float | None) and (not isinstance(value, Real) or math.isnan(value)):
        raise InputError(f"{name} is {value!r}; it must be a number")
    if kind is int and not float(value).is_integer():
        raise InputError(f"{name} is {value!r}; it must be a whole number")
    return int(value) if kind is int else value
