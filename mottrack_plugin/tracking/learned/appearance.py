"""Appearance as an input of any scale: each similarity is set against those that this stream has given."""

from typing import Protocol

import numpy as np

from ...structures import Detections
from ...structures.boxes import Pairs
from ...structures.detections import EMBEDDING, HAS_APPEARANCE
from ..cues.appearance import APPEARANCE_MEMORY, Scorers
from ..table import TrackTable
from .statistics import RunningMeans

# How many strangers are compared in each frame, to learn what different objects score.
_PROBES = 16
# A mean of so many similarities is half believed.
_HALF_BELIEVED = 10
# Only boxes that are hidden by less show what one object scores.
_PLAIN_VIEW = 0.3
# A new embedding's share in a track's running mean.
_EMBEDDING_SHARE = 0.1
_TINY = 1e-6
# On a scale where strangers lie at -2 and matches at 2, the network weighs each of these stretches apart.
# Beyond them a similarity says no more, since real ones have heavy tails.
_STRETCHES = np.array([[-3, -1, 0, 1], [-1, 0, 1, 3]])
# A good encoder's matches lie so many deviations from its strangers, and none is believed to be much better.
_GOOD_SEPARATION, _BEST_SEPARATION = 4, 6
# Real crops a moment apart are alike because their boxes overlap, which the geometry tells already. So the
# evidence starts at this share, and is whole once a track has been lost for so long.
_FRESH_SHARE, _WHOLE_SECONDS = 0.5, 1.0


class _Measure(Protocol):
    # Where a similarity says nothing, on the way from the mean stranger (0) to the mean match (1).
    neutral: float

    def can_read(self, detections: Detections) -> bool: ...
    def compare(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray: ...
    def remember(self, memory: np.ndarray | None, detections: Detections) -> np.ndarray: ...


class _LogOdds:
    """The Bilinear LSTM's, from appearance alone."""

    neutral = 0.5

    def __init__(self, scorers: Scorers) -> None:
        self.scorers = scorers

    def can_read(self, detections: Detections) -> bool:
        return self.scorers.can_read(detections)

    def compare(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        return self.scorers.reading(detections).log_odds(table, detections, pairs, "appearance")

    def remember(self, memory: np.ndarray | None, detections: Detections) -> np.ndarray:
        return self.scorers.reading(detections).next_appearance(memory, detections)


class _Cosine:
    """With a running mean of the track's embeddings."""

    # Rivals stand close together, and so share more light and background than two objects picked at random.
    neutral = 0.65

    def __init__(self, width: int) -> None:
        self.width = width

    def can_read(self, detections: Detections) -> bool:
        return EMBEDDING in detections.features and detections.features[EMBEDDING].shape[1] == self.width

    def compare(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        means, embeddings = _unit(table.state[APPEARANCE_MEMORY]), _unit(detections.features[EMBEDDING])
        return np.einsum("pd,pd->p", means.take(pairs[0], axis=0), embeddings.take(pairs[1], axis=0))

    def remember(self, memory: np.ndarray | None, detections: Detections) -> np.ndarray:
        news = _EMBEDDING_SHARE * _unit(detections.features[EMBEDDING])
        return news if memory is None else (1 - _EMBEDDING_SHARE) * memory + news


class Appearance:
    """The first frame with features decides what is compared. Any frame may come without them."""

    def __init__(self, scorers: Scorers | None, strong_score: float) -> None:
        self._scorers, self._strong_score = scorers, strong_score
        self._measure: _Measure | None = None
        self._memory_width = 0
        self._same, self._different = RunningMeans(0, 0), RunningMeans(0, 0)
        self._compared: tuple[Pairs, np.ndarray] | None = None

    def features(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray | None:
        """(P, APPEARANCE_FEATURES), 0 for a track whose appearance is not known, or None if none is."""
        self._compared = None
        measure = self._measure_for(table, detections)
        if measure is None or not len(pairs[0]):
            return None
        probes = (np.arange(min(_PROBES, len(table))) + _PROBES * table.step.frame) % len(table)
        strangers = (probes + table.step.frame) % len(detections)
        rows, columns = np.append(pairs[0], probes), np.append(pairs[1], strangers)
        similarities = measure.compare(table, detections, (rows, columns)).astype(float)
        is_known = table.state["has_appearance"][rows] & _is_described(detections)[columns]
        self._compared = (rows, columns), np.where(is_known, similarities, np.nan)
        shares = is_known * (table.lost_seconds[rows] / _WHOLE_SECONDS).clip(_FRESH_SHARE, 1)
        # A weak box is mostly a part of an object, or of the background.
        shares *= detections.scores[columns] ** 2
        return (shares[:, None] * self._evidence(similarities, measure.neutral))[: len(pairs[0])]

    def _evidence(self, similarities: np.ndarray, neutral: float) -> np.ndarray:
        """Terms that never fall as a similarity rises, and that fade as matches and strangers score alike.

        For normal distributions, the log-likelihood ratio grows with the square of their separation.
        """
        (same, same_spread, trust), (other, other_spread, other_trust) = map(
            _moments, (self._same, self._different)
        )
        spread = np.hypot(same_spread, other_spread)
        places = 4 * (similarities - other - neutral * (same - other)) / max(same - other, spread)
        slopes = places[:, None].clip(*_STRETCHES) - np.clip(0, *_STRETCHES)
        terms = np.hstack([slopes, np.broadcast_to((1, -1), (len(places), 2))])
        quality = np.clip((same - other) / spread, 0, _BEST_SEPARATION) / _GOOD_SEPARATION
        return trust * other_trust * np.hstack([quality * terms, quality**2 * terms])

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        if self._measure is None:
            return {}
        if not self._measure.can_read(detections):
            return self._blank(len(detections))
        memory = self._measure.remember(None, detections)
        return {APPEARANCE_MEMORY: memory, "has_appearance": _is_described(detections).copy()}

    def update(
        self, table: TrackTable, rows: np.ndarray, taken: Detections, columns: np.ndarray, hidden: np.ndarray
    ) -> None:
        """A weak detection is mostly a hidden object, whose crop shows another. It is not remembered."""
        is_strong = (taken.scores >= self._strong_score) & _is_described(taken)
        if self._measure is None or not is_strong.any() or not self._measure.can_read(taken):
            return
        seen = rows[is_strong]
        if self._compared is not None:
            (compared, with_columns), similarities = self._compared
            partners = np.full(len(table), -1)
            is_plain = is_strong & (hidden < _PLAIN_VIEW)
            partners[rows[is_plain]] = columns[is_plain]
            partners, moments = partners[compared], similarities[:, None] ** (1, 2)
            is_usable = (partners >= 0) & (table.ids > 0)[compared] & np.isfinite(similarities)
            is_probe = np.arange(len(compared)) >= len(compared) - min(_PROBES, len(table))
            self._same.add(moments[is_usable & ~is_probe & (partners == with_columns)])
            self._different.add(moments[is_usable & is_probe & (partners != with_columns)])
        memory = table.state[APPEARANCE_MEMORY]
        memory[seen] = self._measure.remember(memory[seen], taken[is_strong])
        table.state["has_appearance"][seen] = True

    def _measure_for(self, table: TrackTable, detections: Detections) -> _Measure | None:
        """The stream's measure, if it can read this frame."""
        if not len(detections):
            return None
        embeddings = detections.features.get(EMBEDDING)
        if self._measure is None:
            if self._scorers is not None and self._scorers.can_read(detections):
                self._measure = _LogOdds(self._scorers)
            elif embeddings is not None:
                self._measure = _Cosine(embeddings.shape[1])
            else:
                return None
            self._memory_width = self._measure.remember(None, detections).shape[1]
            table.state |= self._blank(len(table))
        return self._measure if self._measure.can_read(detections) else None

    def _blank(self, count: int) -> dict[str, np.ndarray]:
        memory = np.zeros((count, self._memory_width), dtype=np.float32)
        return {APPEARANCE_MEMORY: memory, "has_appearance": np.zeros(count, dtype=bool)}


def _is_described(detections: Detections) -> np.ndarray:
    return detections.features.get(HAS_APPEARANCE, np.ones(len(detections), dtype=bool))


def _moments(similarities: RunningMeans) -> tuple[float, float, float]:
    """Their mean, their standard deviation, and how far those are believed."""
    count = similarities.count
    # The scale of similarities is unknown, so the prior must not count.
    mean, square = similarities.means * (count + 1) / max(count, _TINY)
    return mean, max(square - mean**2, _TINY) ** 0.5, count / (count + _HALF_BELIEVED)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("nd,nd->n", vectors, vectors)), _TINY)[:, None]
