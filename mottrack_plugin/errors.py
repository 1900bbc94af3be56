"""The error for anything that the user can put right."""

import logging
import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Real
from typing import TypeVar

logger = logging.getLogger(__name__)

Number = TypeVar("Number", int, float)


class InputError(ValueError):
    """A bad file, option or value. The message names it and the cause."""


class Failures:
    """The errors of a run over several sources, in which one bad source stops no other."""

    def __init__(self) -> None:
        self._errors: list[Exception] = []
        self._count = 0
        self._reports = False

    def expect(self, count: int) -> None:
        """So many sources are left besides those that have failed. If that makes several, each error is
        logged as it comes."""
        self._count = count + len(self._errors)
        self._reports = self._count > 1
        for error in self._errors if self._reports else ():
            logger.error("%s", error)

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self._errors.append(error)
            if self._reports:
                logger.error("%s", error)

    def raise_any(self) -> None:
        if self._errors and not self._reports:
            raise self._errors[0]
        if self._errors:
            raise InputError(
                f"{len(self._errors)} of {self._count} sources failed; the first was {self._errors[0]}"
            )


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
