"""The steps of mending, from their settings."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..offline import Mender, Step
from ..offline.interface import Network
from ..perception.mending import MendingWeights
from .building import build_each

STEPS = ("AmbiguityCutter", "LearnedLinker", "SnappingFiller", "LearnedRefiner")


def build_mender(settings: Mapping[str, Any], network: Network | None = None) -> Mender:
    """``steps`` replaces the steps, ``mending_weights`` their network, and any other setting reaches every
    step that takes it."""
    settings = dict(settings)
    specs, weights = settings.pop("steps", STEPS), settings.pop("mending_weights", None)
    shared = {"network": network or MendingWeights(weights)}
    steps = build_each(specs, settings, shared, "mending", ("steps", "mending_weights"))
    for step in steps:
        if not isinstance(step, Step):
            raise InputError(f"steps takes each a Step, and {type(step).__name__} is none")
    return Mender(steps)
