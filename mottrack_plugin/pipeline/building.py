"""From a tracker's config to its parts."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from mmdet.registry import TASK_UTILS

from .. import perception, tracking  # noqa: F401 (they register the parts)
from ..errors import InputError, nearest_name, require_choice
from .presets import ASSIGNMENTS, PRESETS, SCORE_LIMITS, Settings

Plans = dict[str, list[tuple[Callable[..., Any] | None, Any]]]
# In the order of building: a part gets an earlier one by having an argument of its name.
SLOTS = (
    "filter",
    "camera",
    "scorers",
    "network",
    "motion",
    "candidates",
    "cues",
    "assigner",
    "rules",
    "reporter",
)
_LISTS = ("cues", "rules")
_BASES = {
    "motion": tracking.MotionModel,
    "candidates": tracking.Gate,
    "cues": tracking.Cue,
    "assigner": tracking.Assigner,
    "rules": tracking.Rule,
    "reporter": tracking.reporting.BoxReporter,
}
# A misspelt argument of ``Tracker`` arrives here as a setting.
_TRACKER_ARGUMENTS = (
    "model",
    "tracker",
    "device",
    "frame_rate",
    "image_size",
    "precision",
    "class_names",
    "classes",
    "encoder",
)
_OTHER_KEYS = ("type", "assignment", "mht", *(f"extra_{slot}" for slot in _LISTS))


def build_parts(config: Settings, defaults: Mapping[str, Any], ready: Mapping[str, Any]) -> dict[str, Any]:
    """The part, or list of parts, in each of ``SLOTS``. Those in ``ready`` are not built again.

    An argument takes the first value there is: the config's setting of its name, the one in the part's own
    dict, one in ``defaults``, the type's, or the part's own default.
    """
    preset = PRESETS[require_choice("the tracker's type", config.get("type", ""), PRESETS)]
    if any(config.get(name) is not None for name in SCORE_LIMITS):
        preset = preset | {"max_score_stretch": 1}
    plans = _plans(preset | config)
    settings = {key: value for key, value in config.items() if key not in (*SLOTS, *_OTHER_KEYS)}
    known = _setting_names(plans)
    for name in settings.keys() - known:
        owners = [kind for kind, each in PRESETS.items() if name in _setting_names(_plans(each))]
        if config["type"] in owners:
            raise InputError(f"{name!r} is a setting of a part that this config has replaced; leave it out")
        if owners:
            raise InputError(
                f"{config['type']} has no setting {name!r}; it belongs to {' and '.join(owners)}"
            )
    _require_known(settings, known, config["type"], (*SLOTS, *_OTHER_KEYS, *_TRACKER_ARGUMENTS))
    parts = dict(ready)
    for slot in (each for each in SLOTS if each not in ready):
        fallback = {key: value for key, value in preset.items() if key not in SLOTS} | dict(defaults) | parts
        built = [own if kind is None else _build(kind, own, settings, fallback) for kind, own in plans[slot]]
        for part in built:
            _require_fitting(slot, part)
        parts[slot] = built if slot in _LISTS else built[0]
    return parts


def build_each(
    specs: Any, settings: Settings, fallback: Settings, owner: str, other_keys: Collection[str]
) -> list[Any]:
    """Parts that stand in no slot. Each setting reaches those that take it, and one must."""
    plans = {owner: [_plan(each) for each in _as_list(specs)]}
    _require_known(settings, _setting_names(plans), owner, other_keys)
    return [own if kind is None else _build(kind, own, settings, fallback) for kind, own in plans[owner]]


def with_changes(config: Settings, changes: Mapping[str, Any]) -> Settings:
    """A copy with these settings. A dotted name, such as ``mht.depth``, reaches into a dict."""
    changed = dict(config)
    if "assigner" in changes:
        changed.pop("assignment", None)  # The short form of the same choice.
    for key, value in changes.items():
        outer, dot, inner = key.partition(".")
        if dot and not isinstance(changed.get(outer, {}), Mapping):
            raise InputError(f"{key}: {outer} is no dict of settings")
        changed[outer] = with_changes(changed.get(outer, {}), {inner: value}) if dot else value
    return changed


def search_ranges(parts: Collection[object]) -> dict[str, tuple[float, tuple[float, float]]]:
    """The current value and the range of each setting that ``mottrack tune`` searches."""
    return {
        each.name: (getattr(part, each.name), each.metadata["search"])
        for part in parts
        if is_dataclass(part)
        for each in fields(part)
        if each.metadata.get("search")
    }


def _plans(config: Settings) -> Plans:
    """For each slot, its parts as (class, own arguments), or as (None, a part that is built already)."""
    chosen: Settings = {slot: config.get(slot) for slot in SLOTS}
    if "assignment" in config:
        chosen["assigner"] = ASSIGNMENTS[require_choice("assignment", config["assignment"], ASSIGNMENTS)]
    mht = config.get("mht") or {}
    if not isinstance(mht, Mapping):
        raise InputError(f"mht is {mht!r}; it must be a dict of settings, such as dict(depth=3)")
    _require_known(mht, _arguments(_find(ASSIGNMENTS["mht"])), "mht")
    if chosen["assigner"] == ASSIGNMENTS["mht"]:
        chosen["assigner"] = {"type": chosen["assigner"], **mht}
    for slot in SLOTS:
        chosen[slot] = _as_list(chosen[slot]) + _as_list(config.get(f"extra_{slot}", []))
        if slot not in _LISTS and len(chosen[slot]) != 1:
            raise InputError(f"{slot} is {chosen[slot]!r}; it must be one part")
    return {slot: [_plan(each) for each in specs] for slot, specs in chosen.items()}


def _setting_names(plans: Plans) -> set[str]:
    names = {name for each in plans.values() for kind, _ in each if kind for name in _arguments(kind)}
    return names - set(SLOTS)


def _as_list(specs: Any) -> list[Any]:
    return list(specs) if isinstance(specs, list | tuple) else [specs]


def _plan(spec: Any) -> tuple[Callable[..., Any] | None, Any]:
    if isinstance(spec, str | type):
        return _find(spec), {}
    if not isinstance(spec, Mapping):
        return None, spec
    if "type" not in spec:
        raise InputError(f"the part {dict(spec)} needs a type")
    return _find(spec["type"]), {key: value for key, value in spec.items() if key != "type"}


def _find(kind: str | Callable[..., Any]) -> Callable[..., Any]:
    if callable(kind):
        return kind
    kind = str(kind)
    # TASK_UTILS.get would first import torch and all of mmdet's models.
    found = TASK_UTILS.module_dict.get(kind) or TASK_UTILS.get(kind)
    if found is None:
        raise InputError(
            f"no part {kind!r} is in mmdet's TASK_UTILS{nearest_name(kind, TASK_UTILS.module_dict)}"
        )
    return found


def _arguments(kind: Callable[..., Any]) -> set[str]:
    return set(inspect.signature(kind).parameters)


def _build(kind: Callable[..., Any], own: Settings, settings: Settings, fallback: Settings) -> Any:
    names = _arguments(kind)
    _require_known(own, names, kind.__name__)
    try:
        return kind(**{key: value for key, value in (fallback | own | settings).items() if key in names})
    except TypeError as error:
        raise InputError(f"bad settings for {kind.__name__} ({error})") from error


def _require_fitting(slot: str, part: object) -> None:
    name, base = type(part).__name__, _BASES.get(slot, object)
    if not isinstance(part, base):
        raise InputError(f"{slot} takes a {base.__name__}, and {name} is none")
    # A part that reads an earlier one says by its annotation which kind it needs.
    for each in fields(part) if isinstance(part, tracking.Part) else ():
        given, needed = getattr(part, each.name, None), each.type
        if each.name in _BASES and isinstance(needed, type) and not isinstance(given, needed):
            raise InputError(
                f"{name} needs a {needed.__name__} as {each.name}, and {type(given).__name__} is none; "
                f"replace it in {slot} too"
            )


def _require_known(given: Collection[str], known: set[str], owner: str, others: Collection[str] = ()) -> None:
    for name in given:
        if name not in known:
            raise InputError(
                f"{owner} has no setting {name!r}{nearest_name(name, {*known, *others} - {name})}"
            )
