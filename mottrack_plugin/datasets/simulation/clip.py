"""A stretch of video as true boxes and detections, and the random draws that its transforms share."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

from ...formats.mot_text import Rows
from ...structures import Detections
from ...structures.boxes import Pairs, box_areas, highest, intersections, overlapping_pairs
from ...structures.detections import EMBEDDING

Range = tuple[float, float]


@dataclass
class BoxClip:
    """Frames count from 0, and so do the true ids. A true box with a score of 0 counts for nothing.

    Attributes:
        times: (T,), in seconds.
        detections: ``None`` until a detector is simulated, where there are no real ones.
        warps: (T, 2, 3), the camera's motion, if the tracker is to be told it.
        embeddings: One row for each detection.
        tells_size: Whether the tracker is told the image's size.
    """

    times: np.ndarray
    image_size: tuple[int, int]
    truth: Rows
    detections: Rows | None = None
    warps: np.ndarray | None = None
    embeddings: np.ndarray | None = None
    tells_size: bool = True
    random: np.random.Generator = field(default_factory=np.random.default_rng)

    @property
    def frame_rate(self) -> float:
        return (len(self.times) - 1) / (self.times[-1] - self.times[0])

    def frames(self) -> Iterator[Detections]:
        found = self.detections
        assert found is not None
        ends = found.frames.searchsorted(np.arange(len(self.times) + 1))
        for frame, time in enumerate(self.times.tolist()):
            here = slice(ends[frame], ends[frame + 1])
            yield Detections.of(
                found.boxes[here],
                found.scores[here],
                found.classes[here] - 1,
                features={} if self.embeddings is None else {EMBEDDING: self.embeddings[here]},
                time=time,
                image_size=self.image_size if self.tells_size else None,
                warp=None if self.warps is None else self.warps[frame],
            )

    def happens(self, probability: float) -> bool:
        return self.random.random() < probability

    def draw(self, limits: Range) -> float:
        """Log-uniformly if both limits are positive, and else uniformly."""
        if min(limits) > 0:
            return float(np.exp(self.random.uniform(*np.log(limits))))
        return self.random.uniform(*limits)

    def noise(self, rows: Rows, seconds: float, *shape: int) -> np.ndarray:
        """Standard normal noise for each row, which changes along each id with this time constant."""
        noise, order = np.zeros((len(rows), *shape)), np.lexsort((rows.frames, rows.ids))
        noise[order] = lasting_noise(self.random, seconds * self.frame_rate, noise.shape)
        return noise

    def spells(self, rows: Rows, share: float | np.ndarray, seconds: float) -> np.ndarray:
        """True for this share of the rows, in runs that last about so long."""
        return self.noise(rows, seconds) < ndtri(np.minimum(share, 1))


def lasting_noise(random: np.random.Generator, steps: float, shape: tuple[int, ...]) -> np.ndarray:
    """Standard normal noise along the first axis, whose correlation falls by a factor of e in ``steps``."""
    kept, white = np.exp(-1 / steps), random.standard_normal(shape)
    white[1:] *= np.sqrt(1 - kept**2)
    return lfilter([1], [1, -kept], white, axis=0) if len(white) else white


def boxes_as_rows(frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> Rows:
    return Rows(frames, ids, boxes, scores, np.ones_like(frames), np.ones(len(frames)))


def merged(*parts: Rows) -> Rows:
    columns = [each.name for each in fields(Rows) if each.type is np.ndarray]
    rows = Rows(*(np.concatenate([getattr(part, name) for part in parts]) for name in columns))  # type: ignore[arg-type]
    return rows[rows.frames.argsort(kind="stable")]


def overlaps(frames: np.ndarray, boxes: np.ndarray) -> tuple[Pairs, np.ndarray]:
    """All pairs of boxes that overlap in one frame, both ways round, and the area that they share."""
    # Side by side, all frames take one sweep.
    span = np.ptp(boxes[:, ::2]) + 1 if len(boxes) else 0
    first, second = overlapping_pairs(boxes + np.outer(frames, (span, 0, span, 0)))
    return (np.append(first, second), np.append(second, first)), np.tile(
        intersections(boxes[first], boxes[second]), 2
    )


def occlusions(truth: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The hidden share of each true box, and the row that hides most of it, or its own.

    A box is hidden by those that reach farther down, or as much as its label says.
    """
    (own, other), shared = overlaps(truth.frames, truth.boxes)
    shares = shared / box_areas(truth.boxes)[own] * (truth.boxes[other, 3] > truth.boxes[own, 3])
    hidden, occluders = highest(own, shares, len(truth)), np.arange(len(truth))
    is_chief = (shares == hidden[own]) & (shares > 0)
    occluders[own[is_chief]] = other[is_chief]
    return np.maximum(hidden, 1 - truth.visibility.clip(0, 1)), occluders
