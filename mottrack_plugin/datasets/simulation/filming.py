"""Other frame rates, cuts and cameras for a labelled video."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TRANSFORMS

from ...formats.mot_text import Rows
from ...structures.boxes import box_areas, box_sizes
from .clip import BoxClip, Range, lasting_noise, merged

# An object is labelled while this share of its box, and so many pixels, are in the picture.
_LEAST_INSIDE, _LEAST_SIDE = 0.15, 2


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class PickFrames:
    """A stretch of at most ``length`` frames. Each ``_prob`` says how often a change is made.

    Args:
        max_boxes: A crowd's stretch is shorter, so that it has about so many true boxes.
        strides: Every so-manyth frame is kept. One of these is drawn.
        drop_share: Of the frames that are then dropped at random.
        speed: The range of a factor on the passing of time.
        cut_prob: How often the stretch cuts to a mirrored other one, with other identities.
        max_overlaid: A video with more objects in a frame is crowded enough.
        overlay_prob: How often another stretch is laid over it, which gives new crossings. It is not done to
            real detections, which would not show that one object hides another.
    """

    length: int = 200
    max_boxes: int = 5000
    strides: tuple[int, ...] = (1,) * 12 + (2, 2, 2, 3, 3, 5, 8, 20)
    drop_prob: float = 0.15
    drop_share: Range = (0.05, 0.7)
    speed: Range = (0.75, 1.33)
    reverse_prob: float = 0.4
    cut_prob: float = 0.04
    overlay_prob: float = 0.3
    max_overlaid: int = 25

    def __call__(self, clip: BoxClip) -> BoxClip:
        boxes_in_frame = max(len(clip.truth) / len(clip.times), 1)
        length = min(self.length, max(round(self.max_boxes / boxes_in_frame), self.length // 4))
        stride = min(clip.random.choice(self.strides), max(4 * len(clip.times) // length, 1))
        if (
            clip.detections is None
            and boxes_in_frame <= self.max_overlaid
            and clip.happens(self.overlay_prob)
        ):
            first, second = (self._stretch(clip, length, stride, may_drop=False) for _ in range(2))
            added = (mirrored(second) if clip.happens(0.5) else second).truth
            added = replace(added, ids=added.ids + first.truth.ids.max(initial=0) + 1)
            count = min(len(first.times), len(second.times))
            return replace(
                first, times=first.times[:count], truth=merged(first.truth, added).between(0, count - 1)
            )
        if not clip.happens(self.cut_prob):
            return self._stretch(clip, length, stride)
        first, second = (self._stretch(clip, max(length // 2, 2), stride) for _ in range(2))
        second = mirrored(second)

        def continued(before: Rows, after: Rows) -> Rows:
            ids = after.ids + before.ids.max(initial=0) + 1
            return merged(before, replace(after, frames=after.frames + len(first.times), ids=ids))

        return replace(
            first,
            times=np.append(
                first.times, first.times[-1] + (1 + np.arange(len(second.times))) / first.frame_rate
            ),
            truth=continued(first.truth, second.truth),
            detections=first.detections
            and second.detections
            and continued(first.detections, second.detections),
        )

    def _stretch(self, clip: BoxClip, length: int, stride: int, may_drop: bool = True) -> BoxClip:
        random, total = clip.random, len(clip.times)
        # A stretch may start before the video or end after it, or its ends would seldom be played.
        start = np.clip(random.integers(-length // 4, total), 0, max(total - length * stride, stride - 1))
        frames = np.arange(start, total, stride)[:length]
        if may_drop and clip.happens(self.drop_prob):
            frames = frames[random.random(len(frames)) > clip.draw(self.drop_share)]
        frames = frames if len(frames) > 1 else np.arange(total)[:length]
        frames = frames[::-1] if clip.happens(self.reverse_prob) else frames
        numbers = np.full(total, -1)
        numbers[frames] = np.arange(len(frames))

        def picked(rows: Rows) -> Rows:
            rows = rows[numbers[rows.frames] >= 0]
            return merged(
                replace(rows, frames=numbers[rows.frames], ids=np.unique(rows.ids, return_inverse=True)[1])
            )

        return replace(
            clip,
            times=np.abs(clip.times[frames] - clip.times[frames[0]]) / clip.draw(self.speed),
            truth=picked(clip.truth),
            detections=None if clip.detections is None else picked(clip.detections),
        )


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class MoveCamera:
    """Films the clip again, through a window that may pan, zoom and shake.

    Args:
        aspect: The range of a factor on all widths.
        zoom: That of the window's enlargement. It pans over the room that this leaves.
        pan_seconds: That of the time in which a pan changes its direction.
        shake: That of a hand's tremor, as a share of the image.
        warp_prob: How often the tracker is told the window's motion, as it is when it has frames.
        hide_size_prob: How often it is not told the image's size.
    """

    mirror_prob: float = 0.5
    aspect: Range = (0.8, 1.25)
    move_prob: float = 0.3
    zoom: Range = (1.05, 2.0)
    pan_seconds: Range = (0.5, 5.0)
    shake: Range = (0.0002, 0.008)
    shake_seconds: Range = (0.03, 0.3)
    warp_prob: float = 0.5
    hide_size_prob: float = 0.2

    def __call__(self, clip: BoxClip) -> BoxClip:
        clip = mirrored(clip) if clip.happens(self.mirror_prob) else clip
        count, stretch = len(clip.times), np.array([clip.draw(self.aspect), 1])
        size = (stretch * clip.image_size).round()
        zooms, shifts, warps = np.ones((count, 1)), np.zeros((count, 2)), None
        is_moving = clip.happens(self.move_prob)
        if is_moving:
            zooms, shifts = self._path(clip, size)
        if clip.happens(self.warp_prob):
            ratios = zooms / np.vstack([zooms[:1], zooms[:-1]])
            steps = shifts - ratios * np.vstack([shifts[:1], shifts[:-1]])
            warps = np.concatenate([ratios[:, :, None] * np.eye(2), steps[:, :, None]], axis=2)
        is_clipped = clip.happens(0.5)

        def filmed(rows: Rows) -> Rows:
            boxes = rows.boxes * np.tile(zooms * stretch, 2)[rows.frames] + np.tile(shifts, 2)[rows.frames]
            inside = boxes.clip(0, np.tile(size, 2))
            is_seen = box_sizes(inside).min(axis=1) >= _LEAST_SIDE
            if is_moving:
                is_seen &= box_areas(inside) >= _LEAST_INSIDE * box_areas(boxes)
            return replace(rows, boxes=inside if is_moving and is_clipped else boxes)[is_seen]

        return replace(
            clip,
            image_size=(int(size[0]), int(size[1])),
            truth=filmed(clip.truth),
            detections=None if clip.detections is None else filmed(clip.detections),
            warps=warps,
            tells_size=clip.tells_size and not clip.happens(self.hide_size_prob),
        )

    def _path(self, clip: BoxClip, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The enlargement (T, 1), and then the shift (T, 2)."""
        count, random = len(clip.times), clip.random
        # A sum of slow waves turns smoothly, as a camera on a tripod does.
        rates = random.uniform(0.3, 1.5, (4, 3)) / clip.draw(self.pan_seconds)
        waves = np.sin(clip.times[:, None, None] * rates + random.uniform(0, 2 * np.pi, (4, 3))).mean(axis=1)
        zooms = 1 + (clip.draw(self.zoom) - 1) * (1 + random.random() * waves[:, :1])
        tremor = lasting_noise(random, clip.draw(self.shake_seconds) * clip.frame_rate, (count, 2))
        return zooms, size * ((1 - zooms) * (1 + waves[:, 1:]) / 2 + clip.draw(self.shake) * tremor)


def mirrored(clip: BoxClip) -> BoxClip:
    def flipped(rows: Rows) -> Rows:
        width = clip.image_size[0]
        return replace(rows, boxes=(width, 0, width, 0) + rows.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1))

    return replace(
        clip,
        truth=flipped(clip.truth),
        detections=None if clip.detections is None else flipped(clip.detections),
    )
