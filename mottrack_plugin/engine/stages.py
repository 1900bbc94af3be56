"""The stages of the pair scorer's training, and their schedules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError

STAGE_NAMES = ("identity", "appearance", "motion", "joint", "corrector")


@dataclass(frozen=True)
class Stage:
    """Lengths and moments are in one unit of your choice; all stages together fill ``max_iters``.

    Args:
        rates: The scorer's modules that learn, each with its factor on the learning rate.
        optimizer: What differs from the config's ``optim_wrapper.optimizer``.
        lr_drops: When the rate falls to a tenth. Without them it follows a cosine to zero.
        hard_mining_from: When the loss turns to the hardest pairs.
        dropout: (until, rate) pairs for the joint classifier's appearance input; after the last, none.
    """

    length: float
    rates: Mapping[str, float]
    optimizer: Mapping[str, Any] = field(default_factory=dict)
    lr_drops: Sequence[float] | None = None
    hard_mining_from: float = math.inf
    dropout: Sequence[tuple[float, float]] = ()

    def lr_factor(self, moment: float) -> float:
        if self.lr_drops is None:
            return (1 + math.cos(math.pi * moment / self.length)) / 2
        return 0.1 ** sum(moment >= drop for drop in self.lr_drops)

    def dropout_rate(self, moment: float) -> float:
        return next((rate for until, rate in self.dropout if moment < until), 0.0)


def plan_stages(settings: Mapping[str, Any], max_iters: int) -> dict[str, tuple[Stage, range]]:
    """Each stage that is set and has a length, with its iterations: at least one."""
    if unknown := set(settings) - set(STAGE_NAMES):
        raise InputError(f"no stage {', '.join(sorted(unknown))}; the stages are {', '.join(STAGE_NAMES)}")
    stages = {
        name: Stage(**settings[name])
        for name in STAGE_NAMES
        if settings.get(name) and settings[name]["length"]
    }
    if not 0 < len(stages) <= max_iters:
        raise InputError(f"max_iters is {max_iters}, for {len(stages)} stages; each needs an iteration")
    total, covered, start, plan = sum(stage.length for stage in stages.values()), 0.0, 0, {}
    for index, (name, stage) in enumerate(stages.items(), start=1):
        covered += stage.length
        stop = min(max(round(max_iters * covered / total), start + 1), max_iters - len(stages) + index)
        plan[name], start = (stage, range(start, stop)), stop
    return plan
