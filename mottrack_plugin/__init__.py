"""Multi-object tracking for MMDetection. Importing it registers its modules and loads no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .registration import register_modules

if TYPE_CHECKING:
    from .apis.mending import mend
    from .apis.streams import Streams
    from .apis.tracker import Tracker
    from .structures.tracklets import Tracklets

__all__ = ["InputError", "Streams", "Tracker", "Tracklets", "mend"]
_LAZY = {
    "Streams": ".apis.streams",
    "Tracker": ".apis.tracker",
    "Tracklets": ".structures.tracklets",
    "mend": ".apis.mending",
}

register_modules()


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
