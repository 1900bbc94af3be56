"""Cutting tracks into pieces wherever their identity is in doubt."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TASK_UTILS
from scipy.ndimage import maximum_filter1d

from ..structures.tracklets import Tracklets
from ..tracking.part import option
from .appearance import Appearance
from .measures import Occlusion, contacts, path_residuals, steps_of
from .runs import run_numbers
from .step import Step


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class AmbiguityCutter(Step):
    """Cuts at gaps, and where the ambiguity between two frames is high and the highest nearby:

    ambiguity = the share in common with another box + jump_weight * the box's distance from a straight line
            + change_weight * the change of appearance

    The tracks that touch a cut one are cut in the same place, so that they can swap there.

    Args:
        min_ambiguity: Raising it makes fewer cuts.
        spacing_seconds: Raising it keeps cuts farther apart.
        touching_iou: Raising it cuts fewer of the neighbours.
        kept_gap_seconds: A track that came back after a longer gap is believed, since boxes say little then.
    """

    min_ambiguity: float = option(0.5)
    jump_weight: float = option(5.0)
    change_weight: float = option(1.5)
    spacing_seconds: float = option(0.35)
    touching_iou: float = option(0.25, high=1)
    kept_gap_seconds: float = option(5.0)

    def __call__(self, tracklets: Tracklets) -> Tracklets:
        pairs, (rows, offsets) = contacts(tracklets), path_residuals(tracklets)
        occlusion, steps = Occlusion.of(tracklets, pairs), steps_of(tracklets)
        ambiguity = occlusion.contact.copy()
        ambiguity[rows] += self.jump_weight * offsets.mean(axis=1)
        reach = min(round(self.spacing_seconds / tracklets.video.interval), len(ambiguity))
        changes = Appearance(tracklets, occlusion.clearness).changes(tracklets.ids, reach + 1)
        between = np.full(len(tracklets), -1.0)
        between[steps] = (ambiguity[steps] + ambiguity[steps + 1]) / 2 + self.change_weight * changes[steps]
        is_peak = (between == maximum_filter1d(between, 2 * reach + 1)) & (between != np.roll(between, 1))
        is_last = (between < 0) | (is_peak & (between >= self.min_ambiguity))

        pairs, is_first = pairs[pairs.iou >= self.touching_iou], np.roll(is_last, 1)
        is_last[pairs.columns[is_last[pairs.rows]]] = True
        is_last[pairs.columns[is_first[pairs.rows]] - 1] = True
        is_kept = (np.diff(tracklets.ids) == 0) & (np.diff(tracklets.times) > self.kept_gap_seconds)
        return replace(tracklets, ids=1 + run_numbers(is_last[:-1] & ~is_kept))
