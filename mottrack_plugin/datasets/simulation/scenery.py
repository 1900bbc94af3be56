"""Pillars, trees and signs: things that hide an object, and that no detector reports."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TRANSFORMS

from ...structures.boxes import TO_CENTER_AND_SIZE, TO_CORNERS, covered_shares
from .clip import BoxClip, Range

# A box that is covered by more is not detected, and whether it should be reported is a matter of taste.
_MOST_COVERED = 0.6


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class HideBehindScenery:
    """Puts obstacles where some objects pass.

    Args:
        prob: How often a clip has any.
        obstacles: How many it then has.
        width, height: An obstacle's size, against that of the object at its place.
    """

    prob: float = 0.25
    obstacles: Range = (1, 4)
    width: Range = (0.7, 3.0)
    height: Range = (1.0, 6.0)

    def __call__(self, clip: BoxClip) -> BoxClip:
        truth, found = clip.truth, clip.detections
        if not len(truth) or not clip.happens(self.prob):
            return clip
        places = clip.random.choice(truth.boxes, int(clip.draw(self.obstacles))) @ TO_CENTER_AND_SIZE
        places[:, 2:] *= [(clip.draw(self.width), clip.draw(self.height)) for _ in places]
        obstacles = places @ TO_CORNERS
        covered = covered_shares(truth.boxes, obstacles)
        truth = replace(
            truth,
            visibility=np.minimum(truth.visibility, 1 - covered),
            scores=truth.scores * (covered <= _MOST_COVERED),
        )
        if found is not None:
            found = found[covered_shares(found.boxes, obstacles) <= _MOST_COVERED]
        return replace(clip, truth=truth, detections=found)
