"""The base of every step of mending."""

from dataclasses import dataclass

from ..structures.tracklets import Tracklets
from ..tracking.part import Options


@dataclass(kw_only=True)
class Step(Options):
    def __call__(self, tracklets: Tracklets) -> Tracklets:
        """They come ordered by track and then by frame, and are never empty."""
        raise NotImplementedError
