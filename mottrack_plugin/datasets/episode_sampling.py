"""Which boxes make up an episode. A window is (frames, tracks) rows of a video's boxes; -1 is none."""

from dataclasses import dataclass

import numpy as np

from .labelled_video import LabelledVideo


@dataclass(frozen=True)
class Drops:
    """How detections go missing. Each track draws the share that it loses from ``rates``.

    Args:
        mean_length: The mean length of a run of drops, in frames. By default each frame is drawn alone.
    """

    rates: tuple[float, float] = (0.05, 0.95)
    mean_length: float | None = None

    def kept(self, is_seen: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Which of ``is_seen`` (frames, tracks) remain. A track's first and last boxes always do."""
        rates = random.uniform(*self.rates, is_seen.shape[1])
        draws = random.random(is_seen.shape)
        is_dropped = draws < rates
        if self.mean_length is not None:
            stay, begin = 1 - 1 / self.mean_length, rates / (1 - rates) / self.mean_length
            for time in range(1, len(draws)):
                is_dropped[time] = draws[time] < np.where(is_dropped[time - 1], stay, begin)
        count = is_seen.cumsum(axis=0)
        return is_seen & (~is_dropped | (count == 1) | (count == count[-1]))


def random_window(
    video: LabelledVideo, max_length: int, max_tracks: int, random: np.random.Generator
) -> np.ndarray:
    """Two to ``max_length`` frames of an anchor track, and others that are in its last frame."""
    anchor = random.integers(video.slots.shape[1])
    times = np.flatnonzero(video.slots[:, anchor] >= 0)
    last = random.choice(times[1:] if len(times) > 1 else times)
    first = max(last + 1 - random.integers(2, max_length + 1), times[0])
    others = np.setdiff1d(np.flatnonzero(video.slots[last] >= 0), [anchor])
    return video.slots[first : last + 1, [anchor, *random.permutation(others)[: max_tracks - 1]]]


def identity_group(
    video: LabelledVideo, allowed: np.ndarray, frames: int, people: int, random: np.random.Generator
) -> np.ndarray:
    """The rows of a few ``allowed`` people, in a few frames within two seconds of a random one."""
    anchor = random.choice(np.flatnonzero(allowed))
    middle = random.choice(np.flatnonzero(video.slots[:, anchor] >= 0))
    offsets = np.round(random.uniform(-2, 2, frames - 1) * video.frame_rate).astype(int)
    window = video.slots[np.unique(np.clip([middle, *(middle + offsets)], 0, len(video.slots) - 1))]
    present = np.flatnonzero(allowed & (window >= 0).any(axis=0))
    rows = window[:, random.permutation(present)[:people]]
    return rows[rows >= 0]
