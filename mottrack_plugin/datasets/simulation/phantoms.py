"""False boxes that last: a detector mistakes the same sign or pair of legs in frame after frame."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TRANSFORMS
from scipy.special import expit, logit

from ...formats.mot_text import Rows
from ...structures.boxes import TO_CENTER_AND_SIZE, TO_CORNERS, box_sizes
from .clip import BoxClip, Range, boxes_as_rows, merged

# A score of 1 has no logit.
_SUREST = 0.95


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class AddPhantoms:
    """Each phantom stands still in the picture, or goes along with an object as a part or a shadow does.

    Args:
        prob: How often a clip has any.
        amount: How many there are for each object in view.
        offset, resize: The deviations of a phantom's place from its model's, in sides, and of its log size.
        weakness: By how much the logit of its score lies below that of the clip's better detections.
        score_noise, seconds: How much that logit wanders, and how slowly. As much is a phantom's own.
        jitter: An edge's error as a share of the side.
        threshold: The least score that is given out.
    """

    prob: float = 0.7
    amount: Range = (0.1, 2.5)
    offset: Range = (0.3, 1.2)
    resize: Range = (0.15, 0.5)
    weakness: Range = (1.6, 4.0)
    score_noise: Range = (0.25, 0.7)
    seconds: Range = (0.2, 2.0)
    jitter: Range = (0.015, 0.12)
    threshold: Range = (0.1, 0.4)

    def __call__(self, clip: BoxClip) -> BoxClip:
        found, random = clip.detections, clip.random
        assert found is not None
        if not len(found) or not len(clip.truth) or not clip.happens(self.prob):
            return clip
        count = random.poisson(clip.draw(self.amount) * len(clip.truth) / len(clip.times))
        if not count:
            return clip
        rows = merged(*(self._phantom(clip, number) for number in range(count)))
        seconds, sides = clip.draw(self.seconds), np.tile(box_sizes(rows.boxes), 2)
        errors = np.tanh(clip.noise(rows, seconds / 4, 4))
        wander = random.standard_normal(count)[rows.ids] + clip.noise(rows, seconds)
        wander += random.standard_normal(len(rows)) / 2
        usual = logit(np.clip(np.quantile(found.scores, 0.75), 1 - _SUREST, _SUREST))
        rows = replace(
            rows,
            ids=np.full(len(rows), -1),
            boxes=rows.boxes + clip.draw(self.jitter) * sides * errors,
            scores=expit(usual - clip.draw(self.weakness) + clip.draw(self.score_noise) * wander),
        )
        return replace(clip, detections=merged(found, rows[rows.scores > clip.draw(self.threshold)]))

    def _phantom(self, clip: BoxClip, number: int) -> Rows:
        truth, random = clip.truth, clip.random
        model = random.integers(len(truth))
        if clip.happens(0.5):
            followed = truth[truth.ids == truth.ids[model]]
            frames, places = followed.frames, followed.boxes @ TO_CENTER_AND_SIZE
        else:
            frames = np.arange(len(clip.times))
            places = np.tile(truth.boxes[model] @ TO_CENTER_AND_SIZE, (len(frames), 1))
            places[:, 0] += random.normal(0, clip.image_size[0] / 5)
        places[:, :2] += places[:, 2:] * random.normal(0, clip.draw(self.offset), 2) * (1, 0.5)
        places[:, 2:] *= np.exp(random.normal(0, clip.draw(self.resize), 2))
        return boxes_as_rows(frames, np.full(len(frames), number), places @ TO_CORNERS, np.ones(len(frames)))
