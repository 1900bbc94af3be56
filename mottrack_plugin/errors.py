"""The error for anything that the user can put right."""

import math


class InputError(ValueError):
    """A bad file, option or value. The message names it and the cause."""


def require_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Refuse a setting outside ``low..high``, ends included."""
    if isinstance(value, str) or not (math.isfinite(value) and low <= value <= high):
        allowed = f"at least {low}" if high == math.inf else f"between {low} and {high}"
        raise InputError(f"{name} is {value!r}; it must be {allowed}")
