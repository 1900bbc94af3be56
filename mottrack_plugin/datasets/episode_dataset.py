"""Training data for the pair scorer, drawn from a MOTChallenge folder."""

import hashlib
import math
from collections.abc import Collection
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import DATASETS
from tqdm import tqdm

from ..errors import InputError, require_range
from ..formats.atomic import replacing
from ..formats.episodes import BoxBatch, Episode
from ..formats.finding import select_sequences
from .episode_sampling import Drops, identity_group, random_window
from .jitter import DETECTOR_ERRORS, jitter_boxes
from .labelled_video import Encode, LabelledVideo

_GROUPS, _GROUP_FRAMES, _GROUP_PEOPLE = 4, 4, 8


@DATASETS.register_module()
class EpisodeDataset:
    """An item of ``StepSampler`` is an episode, or a batch of boxes in the identity and corrector stages.

    Real and random episodes take turns. Real ones slide through each video with all its tracks;
    random ones are short, small and flipped half the time. The defaults are the paper's.

    Args:
        data_root, subset, split, videos: As in ``MOTSequenceDataset``.
        classes: Which of MOTChallenge's classes to use. Of a user's own, all are used.
        min_visibility: A less visible person counts as a missed detection.
        clip_boxes: Clip the boxes to the image.
        window, stride: A real episode's frames, which is how far the gradient reaches, and its step.
        scored_frames: How many of an episode's last frames count for the loss.
        max_length, max_tracks: Of a random episode.
        max_lost_seconds: How long an unseen track stays in real episodes.
        drops: Options of ``Drops``.
        jitter_range: Each episode scales its jitter by a factor from this range.
        held_out_share: This share of people is kept from the identity stage, so that the later
            stages also meet people whom the encoder has not learnt by heart.
    """

    def __init__(
        self,
        data_root: str,
        subset: str = "train",
        split: str = "train-half",
        videos: Collection[str] | None = None,
        classes: Collection[int] = (1, 2, 7),
        min_visibility: float = 0.25,
        clip_boxes: bool = True,
        window: int = 10,
        stride: int = 1,
        scored_frames: int = 1,
        max_length: int = 40,
        max_tracks: int = 8,
        max_lost_seconds: float = 3.0,
        drops: dict[str, Any] | None = None,
        jitter_range: tuple[float, float] = (1.0, 1.0),
        held_out_share: float = 0.0,
    ) -> None:
        sequences = select_sequences(Path(data_root) / subset, videos)
        everything = [
            LabelledVideo.read(each, split, classes, min_visibility, clip_boxes) for each in sequences
        ]
        self.videos = [video for video in everything if len(video.boxes)]
        if not self.videos:
            raise InputError(f"{Path(data_root) / subset}: no labelled people in split {split!r}")
        self.metainfo = {"classes": ("pedestrian",)}
        self.window = window
        self.stride = require_range("stride", stride, 1, window)
        self.scored_frames = scored_frames
        self.max_length = max_length
        self.max_tracks = max_tracks
        self.max_lost_seconds = max_lost_seconds
        self.drops = Drops(**(drops or {}))
        self.jitter_range = jitter_range
        self.held_out_share = require_range("held_out_share", held_out_share, 0, 0.9)
        self.stage = "joint"
        self.crop_size: tuple[int, int] | None = None
        self._kept: dict[int, tuple[tuple[int, int], np.ndarray]] = {}

    def __len__(self) -> int:
        return sum(len(video.images) for video in self.videos)

    def __getitem__(self, item: tuple[int, ...]) -> dict[str, Episode | BoxBatch]:
        return {"inputs": self._draw(*item)}

    def use_crops(self, crop_size: tuple[int, int]) -> None:
        """Serve crops, for an encoder that is learning."""
        self.crop_size = crop_size

    def use_features(self, encode: Encode, fingerprint: str, folder: Path) -> None:
        """Serve a frozen encoder's features, computed once and kept in ``folder``."""
        self.crop_size = None
        for video in self.videos:
            content = [fingerprint.encode(), str(video.images).encode(), video.variants.tobytes()]
            path = folder / f"{video.name}-{hashlib.sha256(b''.join(content)).hexdigest()[:16]}.npy"
            if not path.exists():
                times = tqdm(
                    np.unique(video.times), desc=f"features of {video.name}", unit="frame", mininterval=1
                )
                features = np.concatenate([video.encode_frame(time, encode) for time in times], axis=1)
                with replacing(path) as partial, partial.open("wb") as file:
                    np.save(file, features)
            video.features = np.load(path, mmap_mode="r")

    def real_episode(self, stream: int, position: int, seed: int = 0) -> Episode:
        """The window that is ``position`` strides into video number ``stream``, starting over at its end."""
        video = self.videos[stream]
        lap, index = divmod(position, self._window_count(video))
        start = index * self.stride
        if stream not in self._kept or self._kept[stream][0] != (seed, lap):
            # Overlapping windows have to agree on what was dropped.
            kept = self.drops.kept(video.slots >= 0, np.random.default_rng([seed, lap, stream, 0]))
            self._kept[stream] = ((seed, lap), kept)
        frames = slice(start, start + self.window)
        recent = video.slots[max(start - self._max_misses(video) - 1, 0) : frames.stop]
        keys = np.flatnonzero((recent >= 0).any(axis=0))
        random = np.random.default_rng([seed, position, stream, 1])
        link = {"stream": stream, "start": start, "stride": self.stride}
        kept = self._kept[stream][1][frames, keys]
        return self._episode(video, video.slots[frames, keys], kept, keys, random, flip=False, **link)

    def _draw(self, seed: int, step: int, rank: int = 0, world_size: int = 1) -> Episode | BoxBatch:
        random = np.random.default_rng([seed, step])
        if self.stage in ("identity", "corrector"):
            return self._box_batch(random)
        if step % 2:
            return self._random_episode(random)
        position, turn = divmod(step // 2, len(self.videos))
        # Ranks take the videos in turn and start at even distances in each. From there each rank slides on
        # window by window, since it carries its tracks from one to the next.
        stream = (turn + rank) % len(self.videos)
        head_start = self._window_count(self.videos[stream]) * rank // world_size
        return self.real_episode(stream, head_start + position, seed)

    def _window_count(self, video: LabelledVideo) -> int:
        return math.ceil(len(video.slots) / self.stride)

    def _random_episode(self, random: np.random.Generator) -> Episode:
        video = self.videos[self._pick_video(random)]
        window = random_window(video, self.max_length, self.max_tracks, random)
        kept = self.drops.kept(window >= 0, random)
        return self._episode(
            video, window, kept, np.arange(window.shape[1]), random, flip=random.random() < 0.5
        )

    def _episode(
        self,
        video: LabelledVideo,
        window: np.ndarray,
        kept: np.ndarray,
        keys: np.ndarray,
        random: np.random.Generator,
        flip: bool,
        **link: int,
    ) -> Episode:
        first_scored = max(len(window) - self.scored_frames, 0)
        is_needed = kept.copy()
        is_needed[first_scored:] = window[first_scored:] >= 0
        rows, variant = window[is_needed], random.integers(len(DETECTOR_ERRORS))
        boxes = jitter_boxes(
            video.boxes[rows], DETECTOR_ERRORS[variant] * random.uniform(*self.jitter_range), random
        )
        appearance = self._appearance(video, rows, boxes, variant, flip)
        if flip:
            boxes[:, [0, 2]] = video.image_size[0] - boxes[:, [2, 0]]
        slots = np.where(is_needed, is_needed.cumsum().reshape(window.shape) - 1, -1)
        batch = BoxBatch(boxes, video.boxes[rows], video.people[rows], appearance)
        return Episode(
            batch,
            slots,
            kept,
            keys,
            first_scored,
            self._max_misses(video),
            video.image_size,
            video.frame_rate,
            **link,
        )

    def _box_batch(self, random: np.random.Generator) -> BoxBatch:
        groups = []
        for _ in range(_GROUPS):
            index = self._pick_video(random)
            video, variant = self.videos[index], random.integers(len(DETECTOR_ERRORS))
            count = video.slots.shape[1]
            is_identity_stage = self.stage == "identity"
            held_out = int(count * self.held_out_share) if is_identity_stage else 0
            allowed = np.random.default_rng(0).permutation(count) >= held_out
            rows = identity_group(video, allowed, _GROUP_FRAMES, _GROUP_PEOPLE, random)
            boxes = video.variants[variant, rows]
            if self.crop_size is not None:
                boxes = jitter_boxes(video.boxes[rows], DETECTOR_ERRORS[variant], random)
            appearance = self._appearance(
                video, rows, boxes, variant, flip=is_identity_stage and random.random() < 0.5
            )
            groups.append(
                BoxBatch(boxes, video.boxes[rows], video.people[rows] * len(self.videos) + index, appearance)
            )
        return BoxBatch(*map(np.concatenate, zip(*map(astuple, groups), strict=True)))

    def _appearance(
        self, video: LabelledVideo, rows: np.ndarray, boxes: np.ndarray, variant: Any, flip: bool
    ) -> np.ndarray:
        if self.crop_size is not None:
            crops = video.crops(rows, boxes, self.crop_size)
            return crops[:, :, ::-1].copy() if flip else crops
        if video.features is None:
            raise InputError("EpisodeDataset needs StagedTrainLoop, which chooses crops or features")
        return np.array(video.features[variant, rows])

    def _pick_video(self, random: np.random.Generator) -> int:
        people = np.array([video.slots.shape[1] for video in self.videos])
        return int(random.choice(len(people), p=people / people.sum()))

    def _max_misses(self, video: LabelledVideo) -> int:
        return round(self.max_lost_seconds * video.frame_rate)
