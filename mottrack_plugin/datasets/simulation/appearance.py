"""Simulated embeddings, from an encoder that tells everyone apart to one that tells nothing."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TRANSFORMS

from ...structures.boxes import box_centers
from .clip import BoxClip, Range, occlusions
from .detector import true_overlaps

# Every detection shows something of the background.
_BACKGROUND_WEIGHT = 0.01


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class SimulateAppearance:
    """A detection's embedding blends those of the objects that it shows. An object's is the sum of parts
    whose sizes are drawn from these ranges, against a size of 1 for what is its own and lasts.

    Args:
        prob: How often a clip has embeddings at all.
        common: What all objects share.
        team, team_prob: What the members of each of a few teams share.
        colour: What varies in only two ways, so that some objects look alike.
        pose, pose_seconds: What changes with pose, light and background, and how slowly.
        place, place_reach: What boxes near each other share of light and background, and how far that
            reaches, in image heights.
        focus: An object's weight in the blend is its IoU to this power.
        see_through: What hides an object has the hidden share to this power in its embedding.
        noise, blur: What is new in each frame, and how much the logarithm of that wanders.
    """

    prob: float = 0.35
    channels: Range = (20, 96)
    common: Range = (0.1, 1.5)
    team: Range = (0.5, 5.0)
    team_prob: float = 0.25
    colour: Range = (0.1, 0.8)
    pose: Range = (0.2, 1.4)
    pose_seconds: Range = (0.5, 4.0)
    place: Range = (0.2, 1.0)
    place_reach: Range = (0.05, 0.3)
    focus: Range = (1.5, 4)
    see_through: Range = (0.6, 2)
    blur: Range = (0.05, 0.45)
    noise: Range = (0.35, 1.4)

    def __call__(self, clip: BoxClip) -> BoxClip:
        truth, found, random = clip.truth, clip.detections, clip.random
        assert found is not None
        if not len(truth) or not clip.happens(self.prob):
            return clip
        channels, count = round(clip.draw(self.channels)), truth.ids.max() + 1
        objects = random.standard_normal((count, channels))
        objects += clip.draw(self.common) * random.standard_normal(channels)
        objects += (
            clip.draw(self.colour)
            * random.standard_normal((count, 2))
            @ random.standard_normal((2, channels))
        )
        if clip.happens(self.team_prob):
            teams = random.standard_normal((random.integers(2, 5), channels))
            objects += clip.draw(self.team) * random.choice(teams, count)
        shown = objects[truth.ids] + clip.draw(self.pose) * clip.noise(
            truth, clip.draw(self.pose_seconds), channels
        )

        # A hidden object's box shows what hides it: another object, or some part of the scenery.
        hidden, occluders = occlusions(truth)
        scenery = shown.std() * clip.noise(truth, clip.draw(self.pose_seconds), channels)
        covers = np.where((occluders == np.arange(len(truth)))[:, None], scenery, shown[occluders])
        shown += hidden[:, None] ** clip.draw(self.see_through) * (covers - shown)

        rows, true_rows, iou = true_overlaps(found, truth)
        weights = iou ** clip.draw(self.focus)
        embeddings = _BACKGROUND_WEIGHT * shown.std() * random.standard_normal((len(found), channels))
        np.add.at(embeddings, rows, weights[:, None] * shown[true_rows])
        embeddings /= _BACKGROUND_WEIGHT + np.bincount(rows, weights, len(found))[:, None]
        waves = random.normal(0, 1 / (clip.draw(self.place_reach) * clip.image_size[1]), (2, channels))
        phases = box_centers(found.boxes) @ waves + random.uniform(0, 2 * np.pi, channels)
        embeddings += clip.draw(self.place) * np.sqrt(2) * np.sin(phases)
        blur = np.exp(clip.draw(self.blur) * clip.noise(found, clip.draw(self.pose_seconds) / 4, 1))
        embeddings += clip.draw(self.noise) * blur * random.standard_normal(embeddings.shape)
        return replace(clip, embeddings=embeddings.astype(np.float32))
