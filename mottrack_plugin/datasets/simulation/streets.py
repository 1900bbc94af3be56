"""People or vehicles on a ground plane, seen in perspective. Near ones are large and hide far ones."""

from dataclasses import dataclass

import numpy as np
from mmdet.registry import TRANSFORMS

from .clip import BoxClip, Range, lasting_noise
from .scenes import FRAME_RATE, IMAGE_SIZE, empty_scene, labelled

# In heights of an object. Nearer than this, it has passed the camera.
_NEAREST = 0.9
# How many strides a walker takes for each of their heights.
_STRIDES = 2.3
# Of walkers and of vehicles: width over height, the spread of log heights, and the gap between companions.
_ASPECTS, _HEIGHT_SPREADS, _GAPS = ((0.28, 0.42), (1.1, 2.8)), (0.07, 0.2), ((0.3, 0.6), (1.2, 2.4))
# The share of a companion's path that follows the leader's.
_COMPANY = 0.85
# There are so many objects for each one in view.
_IN_ALL = 1.5


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class SimulatedStreets:
    """Each call gives a new street. Lengths are in heights of an object, which is about 1.7 metres.

    Args:
        frames: Its length, at 30 frames a second.
        objects: About how many are in view.
        camera_height, focal_length: The second is in image heights.
        depth: How far away the farthest are.
        camera_speed, moving_prob, sideways_prob: How fast and how often the camera moves, and how often
            sideways rather than forward.
        vehicle_prob, vehicle_speed: How often the objects are vehicles, and how much faster those go.
        standing, grouped: The share that stand still, and that go beside another.
        swerve, swerve_seconds: How much their velocity wanders, and how slowly.
        gait: By what share a walker's width swings with each stride.
    """

    frames: int = 300
    objects: Range = (3, 25)
    camera_height: Range = (0.6, 6.0)
    focal_length: Range = (0.9, 2.2)
    depth: Range = (6, 25)
    camera_speed: Range = (0.3, 3.0)
    moving_prob: float = 0.3
    sideways_prob: float = 0.25
    vehicle_prob: float = 0.2
    vehicle_speed: Range = (2, 10)
    standing: Range = (0, 0.4)
    grouped: Range = (0, 0.5)
    swerve: Range = (0.03, 0.3)
    swerve_seconds: Range = (1.5, 8.0)
    gait: Range = (0, 0.18)

    def __call__(self, random: np.random.Generator) -> BoxClip:
        clip = empty_scene(self.frames, random)
        focal, height = clip.draw(self.focal_length) * IMAGE_SIZE[1], clip.draw(self.camera_height)
        horizon = IMAGE_SIZE[1] * (0.5 - random.uniform(0.05, 0.25) * height)
        nearest = max(_NEAREST, focal * (height - 1) / (IMAGE_SIZE[1] - horizon))
        farthest = nearest + clip.draw(self.depth)
        is_traffic, count = clip.happens(self.vehicle_prob), round(_IN_ALL * clip.draw(self.objects))
        # The view widens with distance, yet near objects matter most.
        depths = nearest + (farthest - nearest) * random.random(count) ** 1.5
        places = np.column_stack([random.uniform(-0.5, 0.5, count) * IMAGE_SIZE[0] * depths / focal, depths])
        paths = self._paths(clip, count, is_traffic)
        across, away = self._seen_from_camera(clip, paths, places, is_traffic)
        widths, heights = self._sizes(clip, paths, is_traffic)

        scale = focal / np.maximum(away, _NEAREST)
        middles, feet = IMAGE_SIZE[0] / 2 + scale * across, horizon + scale * height
        boxes = np.stack(
            [middles - scale * widths / 2, feet - scale * heights, middles + scale * widths / 2, feet], axis=2
        )
        ids = np.broadcast_to(np.arange(count), away.shape)
        return labelled(clip, boxes, ids, (away > _NEAREST) & (away < 1.3 * farthest))

    def _seen_from_camera(
        self, clip: BoxClip, paths: np.ndarray, places: np.ndarray, is_traffic: bool
    ) -> np.ndarray:
        """(2, frames, count). Each passes its place at some moment, a companion beside another."""
        random, count = clip.random, len(places)
        paths, moments = paths.copy(), random.integers(self.frames, size=count)
        for leader in np.flatnonzero(random.random(count - 1) < clip.draw(self.grouped)):
            paths[:, leader + 1] += _COMPANY * (paths[:, leader] - paths[:, leader + 1])
            beside = np.array([random.choice([-1, 1]), random.normal()]) * random.uniform(*_GAPS[is_traffic])
            places[leader + 1], moments[leader + 1] = places[leader] + beside, moments[leader]
        if clip.happens(self.moving_prob):
            heading = (1, 0) if clip.happens(self.sideways_prob) else (0, 1)
            paths -= clip.draw(self.camera_speed) * clip.times[:, None, None] * heading
        return np.moveaxis(paths - paths[moments, np.arange(count)] + places, 2, 0)

    def _sizes(self, clip: BoxClip, paths: np.ndarray, is_traffic: bool) -> tuple[np.ndarray, np.ndarray]:
        random, count = clip.random, paths.shape[1]
        heights = np.exp(random.normal(0, _HEIGHT_SPREADS[is_traffic], count))
        strides = _STRIDES * np.linalg.norm(np.diff(paths, axis=0, prepend=0), axis=2).cumsum(axis=0)
        swing = (
            0 if is_traffic else clip.draw(self.gait) * np.sin(2 * np.pi * (strides + random.random(count)))
        )
        return heights * random.uniform(*_ASPECTS[is_traffic], count) * (1 + swing), heights

    def _paths(self, clip: BoxClip, count: int, is_traffic: bool) -> np.ndarray:
        """(frames, count, 2): across and away from the camera. Most go up or down the street."""
        random = clip.random
        angles = (
            random.uniform(0, np.pi)
            + np.pi * random.integers(2, size=count)
            + random.normal(0, random.random(), count)
        )
        # A walker covers 0.8 of their height in a second.
        speeds = (
            0.8 * np.exp(random.normal(0, 0.2, count)) * (clip.draw(self.vehicle_speed) if is_traffic else 1)
        )
        speeds *= np.where(random.random(count) < clip.draw(self.standing), 0.02, 1)
        swerves = lasting_noise(random, clip.draw(self.swerve_seconds) * FRAME_RATE, (self.frames, count, 2))
        directions = np.column_stack([np.cos(angles), np.sin(angles)]) + clip.draw(self.swerve) * swerves
        return (speeds[:, None] * directions).cumsum(axis=0) / FRAME_RATE
