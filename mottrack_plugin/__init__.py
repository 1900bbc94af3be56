"""Multi-object tracking for MMDetection. Importing it registers its modules and loads no torch."""

from typing import TYPE_CHECKING, Any

from .errors import InputError
from .registration import register_modules

if TYPE_CHECKING:
    from .apis.tracker import Tracker

__all__ = ["InputError", "Tracker"]

register_modules()


def __getattr__(name: str) -> Any:
    if name == "Tracker":
        from .apis.tracker import Tracker

        return Tracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
