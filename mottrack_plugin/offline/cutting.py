"""Cutting tracks into pieces wherever their identity is in doubt."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TASK_UTILS
from scipy.ndimage import maximum_filter1d

from ..structures.tracklets import Tracklets
from ..tracking.part import option
from .measures import Occlusion, jolts, steps_of
from .mender import Step
from .runs import run_numbers


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class DoubtCutter(Step):
    """Cuts at gaps, and where the doubt between two frames is high and the highest nearby:

    doubt = the share in common with another box + jolt_weight * the box's distance from a straight line

    Args:
        least_doubt: Raising it makes fewer cuts.
        spacing_seconds: Raising it keeps cuts farther apart.
        kept_gap_seconds: A track that came back after a longer gap is believed, since boxes say little then.
    """

    least_doubt: float = option(0.3)
    jolt_weight: float = option(5.0)
    spacing_seconds: float = option(0.17)
    kept_gap_seconds: float = option(5.0)

    def __call__(self, tracklets: Tracklets) -> Tracklets:
        doubt, (rows, offsets) = Occlusion.of(tracklets).contact, jolts(tracklets)
        doubt[rows] += self.jolt_weight * offsets.mean(axis=1)
        steps = steps_of(tracklets)
        between = np.full(len(tracklets), -1.0)
        between[steps] = (doubt[steps] + doubt[steps + 1]) / 2
        reach = round(self.spacing_seconds / tracklets.video.interval)
        is_peak = between == maximum_filter1d(between, 2 * min(reach, len(between)) + 1)
        is_cut = (between < 0) | (is_peak & (between >= self.least_doubt) & (between != np.roll(between, 1)))
        is_kept = (np.diff(tracklets.ids) == 0) & (np.diff(tracklets.times) > self.kept_gap_seconds)
        return replace(tracklets, ids=1 + run_numbers(is_cut[:-1] & ~is_kept))
