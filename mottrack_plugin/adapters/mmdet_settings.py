"""Checking the config of one of mmdet's trackers, which take any value and fail only in mid-video."""

import inspect
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from mmdet.models.trackers import BaseTracker, QuasiDenseTracker, SORTTracker
from mmdet.registry import MODELS

from ..errors import InputError, nearest_name, require_range
from ..pipeline import PRESETS
from ..pipeline.presets import Settings

_INSTEAD = "choose another tracker, such as fusion or ByteTracker, or run the config under `mottrack test`"


def tracker_class(kind: Any) -> type:
    found = MODELS.get(kind) if isinstance(kind, str) and kind else kind
    if not isinstance(found, type) or not hasattr(found, "track"):
        known = [*PRESETS, *(name for name, each in MODELS.module_dict.items() if _is_tracker(each))]
        raise InputError(
            f"the tracker's type is {kind!r}, which is no tracker{nearest_name(str(kind), known)}"
        )
    return found


def checked_arguments(kind: type, settings: Settings, others: Collection[str] = ()) -> Settings:
    """The arguments of ``kind``, with each dict of thresholds completed from its default.

    ``others`` are further names that a misspelling may have meant.
    """
    defaults, arguments = _defaults(kind), {}
    for name, value in settings.items():
        if name not in defaults:
            hint = nearest_name(name, [*defaults, *others])
            raise InputError(f"{kind.__name__} has no setting {name!r}{hint}")
        arguments[name] = _checked(name, value, defaults[name])
    return arguments


def require_standalone(kind: type, arguments: Settings) -> None:
    """Refuse a tracker that calls networks of its model which we do not run."""
    required = [
        name
        for name, each in inspect.signature(kind.track).parameters.items()  # type: ignore[attr-defined]
        if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    if kind is SORTTracker:
        if (_defaults(kind) | arguments)["reid"] is not None:
            raise InputError(
                f"DeepSORT needs its model's ReID network; set reid=None for SORT, or {_INSTEAD}"
            )
    elif "model" in required and not issubclass(kind, QuasiDenseTracker):
        raise InputError(f"{kind.__name__} calls other networks of its model; {_INSTEAD}")


def _is_tracker(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseTracker)


def _defaults(kind: type) -> Settings:
    """A tracker passes the arguments that it does not name on to its base class."""
    defaults: Settings = {}
    for owner in kind.__mro__[:-1]:
        parameters = inspect.signature(owner).parameters.values()
        defaults = {each.name: each.default for each in parameters if each.kind < each.VAR_KEYWORD} | defaults
        if not any(each.kind is each.VAR_KEYWORD for each in parameters):
            break
    return defaults


def _checked(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, bool):
        if value not in (True, False):
            raise InputError(f"{name} is {value!r}; it must be True or False")
    elif isinstance(default, Real):
        require_range(name, value, 0)
    elif isinstance(default, dict) and default and all(isinstance(each, Real) for each in default.values()):
        if not isinstance(value, Mapping):
            raise InputError(f"{name} is {value!r}; it must be a dict such as {default}")
        if unknown := [key for key in value if key not in default]:
            raise InputError(f"{name} has no setting {unknown[0]!r}{nearest_name(unknown[0], default)}")
        return {key: _checked(f"{name}.{key}", value.get(key, each), each) for key, each in default.items()}
    return value
