"""The error for anything that the user can put right."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Real
from typing import TypeVar

Number = TypeVar("Number", int, float)


class InputError(ValueError):
    """A bad file, option or value. The message names it and the cause."""


def require_range(name: str, value: Number, low: float, high: float = math.inf) -> Number:
    """Return ``value``, or refuse it if it is outside ``low..high``, ends included."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not (math.isfinite(value) and low <= value <= high):
        allowed = f"at least {low}" if high == math.inf else f"between {low} and {high}"
        allowed = "finite" if (low, high) == (-math.inf, math.inf) else allowed
        kind = "" if is_number else "a number, "
        raise InputError(f"{name} is {value!r}; it must be {kind}{allowed}")
    return value


def require_choice(name: str, value: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}; it must be one of {', '.join(choices)}")
    return value


def nearest_name(name: str, known: Collection[str]) -> str:
    """The end of a message about an unknown ``name``."""
    nearest = get_close_matches(name, sorted(known), n=1, cutoff=0)
    return f"; the nearest name is {nearest[0]!r}" if nearest else ""
