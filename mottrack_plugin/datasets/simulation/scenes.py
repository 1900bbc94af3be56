"""Kinds of motion that the labelled videos lack: balls, animals, traffic, and things that topple."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TRANSFORMS

from ...structures.boxes import TO_CORNERS, box_areas
from .clip import BoxClip, Range, boxes_as_rows, lasting_noise

IMAGE_SIZE, FRAME_RATE = (1280, 720), 30
# An object is labelled while this share of its box is in the picture.
_LEAST_INSIDE = 0.15


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class SimulatedScenes:
    """Each call gives a new scene. Speeds are in the object's sides a second, and rates in events a second.

    Args:
        frames: Its length, at 30 frames a second.
        objects, side, size_spread, aspect: How many there are, their usual side in pixels, the deviation of
            its logarithm among them, and their width over their height.
        speed, turn_seconds: How fast they go, and how long they keep their direction.
        kicks: How often one gets a new velocity at once.
        rests: How often one stops or sets off again.
        gravity_prob, gravity: How often they fall and bounce, and how fast, in image heights / s^2.
        walls_prob: How often they turn at the border. Otherwise they leave, and others come in.
        wobble, wobble_seconds: How much the logarithms of their sides wander, and how slowly.
        topples: How often one swaps its width and height, or changes them otherwise at once.
    """

    frames: int = 400
    objects: Range = (0.8, 25)
    side: Range = (10, 160)
    size_spread: Range = (0.05, 0.8)
    aspect: Range = (0.35, 2.5)
    speed: Range = (0.2, 40)
    turn_seconds: Range = (0.4, 60)
    kicks: Range = (0.01, 1.0)
    rests: Range = (0.005, 0.6)
    gravity_prob: float = 0.15
    gravity: Range = (0.3, 3.0)
    walls_prob: float = 0.45
    wobble: Range = (0.003, 0.25)
    wobble_seconds: Range = (0.3, 3.0)
    topples: Range = (0.002, 0.1)

    def __call__(self, random: np.random.Generator) -> BoxClip:
        clip = empty_scene(self.frames, random)
        count = int(clip.draw(self.objects))
        if not count:
            return clip
        sizes = self._sizes(clip, count)
        centers, ids = self._paths(clip, sizes)
        return labelled(clip, np.concatenate([centers, sizes], axis=2) @ TO_CORNERS, ids)

    def _sizes(self, clip: BoxClip, count: int) -> np.ndarray:
        """Widths and heights, (frames, count, 2)."""
        random, shape = clip.random, (self.frames, count, 2)
        spread = clip.draw(self.size_spread)
        sides = np.log(clip.draw(self.side)) + random.normal(0, spread, (count, 1))
        aspects = np.log(clip.draw(self.aspect)) + random.normal(0, spread / 2, (count, 1))
        topples = self._events(clip, self.topples, count).cumsum(axis=0)[:, :, None] % 2
        aspects = aspects + topples * random.choice([-1, 1], (count, 1)) * random.uniform(0.5, 2, (count, 1))
        # Smoothed over three frames, since an outline changes without jitter.
        steps = clip.draw(self.wobble_seconds) * FRAME_RATE
        wobble = lasting_noise(random, steps, (self.frames + 2, *shape[1:]))
        wobble = clip.draw(self.wobble) * (wobble[2:] + wobble[1:-1] + wobble[:-2]) / 3
        return np.minimum(np.exp(sides + aspects * (0.5, -0.5) + wobble), 0.8 * IMAGE_SIZE[1])

    def _paths(self, clip: BoxClip, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Centres (frames, count, 2) and ids (frames, count). One that leaves makes room for a new one."""
        random, count, room = clip.random, sizes.shape[1], np.array(IMAGE_SIZE, dtype=float)
        # Nothing crosses the picture in less than about a second.
        speed = min(clip.draw(self.speed) * np.sqrt(np.median(sizes.prod(axis=2))), room[1]) / FRAME_RATE
        speeds = speed * np.exp(random.normal(0, 0.4, (count, 1))) * (1, random.uniform(0.05, 1))
        gravity = clip.draw(self.gravity) * room[1] / FRAME_RATE**2 * clip.happens(self.gravity_prob)
        has_walls = gravity > 0 or clip.happens(self.walls_prob)
        kept = np.exp(-1 / (clip.draw(self.turn_seconds) * FRAME_RATE))
        kicks = self._events(clip, self.kicks, count)
        is_moving = (self._events(clip, self.rests, count).cumsum(axis=0) + (random.random(count) < 0.8)) % 2
        pace, agility = is_moving[0].astype(float), 1 / random.uniform(1, FRAME_RATE / 2)
        pushes = speeds * random.standard_normal(sizes.shape)
        center, velocity = random.random((count, 2)) * room, pushes[-1].copy()
        centers, is_new = np.zeros(sizes.shape), np.zeros(sizes.shape[:2], dtype=bool)
        for frame, halves in enumerate(sizes / 2):
            velocity = np.where(
                kicks[frame, :, None], pushes[frame], kept * velocity + np.sqrt(1 - kept**2) * pushes[frame]
            )
            velocity[:, 1] += gravity
            pace += agility * (np.maximum(is_moving[frame], gravity > 0) - pace)
            center = center + pace[:, None] * velocity
            is_out = (np.abs(center - room / 2) > room / 2 + (-halves if has_walls else halves)) & (
                (center - room / 2) * velocity > 0
            )
            velocity[is_out] *= -1
            if not has_walls and is_out.any():
                is_new[frame] = is_out.any(axis=1)
                # The newcomer takes the same way in, or any other along that border.
                is_elsewhere = is_out[:, ::-1] & ~is_out & (random.random((count, 1)) < 0.7)
                center = np.where(is_elsewhere, random.random((count, 2)) * room, center)
            centers[frame] = center
        return centers, np.arange(count) + count * is_new.cumsum(axis=0)

    def _events(self, clip: BoxClip, rates: Range, count: int) -> np.ndarray:
        return clip.random.random((self.frames, count)) < clip.draw(rates) / FRAME_RATE


def empty_scene(frames: int, random: np.random.Generator) -> BoxClip:
    nothing = boxes_as_rows(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 4)), np.zeros(0))
    return BoxClip(np.arange(frames) / FRAME_RATE, IMAGE_SIZE, nothing, random=random)


def labelled(
    clip: BoxClip, boxes: np.ndarray, ids: np.ndarray, is_there: np.ndarray | bool = True
) -> BoxClip:
    """The clip with these boxes (frames, objects, 4) as its truth. They may be cut at the border."""
    frames, boxes = np.arange(len(boxes)).repeat(boxes.shape[1]), boxes.reshape(-1, 4)
    inside = boxes.clip(0, IMAGE_SIZE * 2)
    truth = boxes_as_rows(frames, ids.ravel(), inside if clip.happens(0.6) else boxes, np.ones(len(boxes)))
    return replace(
        clip, truth=truth[(box_areas(inside) > _LEAST_INSIDE * box_areas(boxes)) & np.ravel(is_there)]
    )
