"""The parts of the learned tracker. One network makes its decisions; these feed it and act on its answers."""

from .cue import LearnedCue
from .decisions import LearnedReporter, LearnedRule

__all__ = ["LearnedCue", "LearnedReporter", "LearnedRule"]
