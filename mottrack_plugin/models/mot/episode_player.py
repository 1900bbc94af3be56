"""Running the scorer through an episode, with the true identities deciding each assignment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...association.kalman import WidthFilter
from ...association.records import Detections
from ...association.table import TrackTable
from ...formats.episodes import Episode
from ..scorers.pair_scorer import Candidates, PairScorer


@dataclass(frozen=True)
class ScoredFrame:
    """For each pair: the scorer's ``log_odds``, the truth, and the frames since the track was last seen."""

    log_odds: Tensor
    is_same: np.ndarray
    gaps: np.ndarray


class EpisodePlayer:
    """Carries each video's tracks from one real episode to the next, cut off from the gradient."""

    def __init__(self, scorer: PairScorer) -> None:
        self.scorer = scorer
        self._carried: dict[int, tuple[int, TrackTable, Tensor]] = {}

    def play(
        self, episode: Episode, looks: Tensor, head: str, new_track_prob: float = 0.0, miss_prob: float = 0.0
    ) -> Iterator[ScoredFrame]:
        """The probabilities are those of ``BilinearLSTMTrack``."""
        table, memory = self._starting_state(episode)
        for time, slots in enumerate(episode.slots):
            table.advance()
            table.hits[table.misses > episode.max_misses + 1] = 0
            living, seen = np.flatnonzero(table.hits > 0), np.flatnonzero(slots >= 0)
            seen = seen[np.random.rand(len(seen)) >= miss_prob]
            if time >= episode.first_scored and len(living) and len(seen):
                is_same = living[:, None] == seen
                rivals = ~(is_same & (np.random.rand(len(seen)) < new_track_prob))
                rows, columns = np.indices(is_same.shape).reshape(2, -1)
                candidates = self._candidates(episode, looks, slots[seen])
                log_odds = self.scorer(
                    memory[living], table[living], candidates, (rows, columns), head, rivals
                )
                yield ScoredFrame(log_odds, is_same.ravel(), table.misses[living][rows])
            rows = np.flatnonzero(episode.is_remembered[time])
            memory = self._remember(table, memory, rows, self._candidates(episode, looks, slots[rows]))
            if episode.stream is not None and time + 1 == episode.stride:
                copy = table[np.arange(len(table))]
                self._carried[episode.stream] = (episode.start + episode.stride, copy, memory.detach())

    def _starting_state(self, episode: Episode) -> tuple[TrackTable, Tensor]:
        """A row for every track of the episode; one without hits is not born yet."""
        count = len(episode.keys)
        placeholders = Detections.of_boxes(np.tile([0.0, 0, 1, 1], (count, 1)))
        table = TrackTable.born_from(WidthFilter(), placeholders, episode.keys.copy(), np.zeros((count, 0)))
        table.hits[:] = 0
        memory = self.scorer.tensor(np.zeros((count, self.scorer.memory_size)))
        carried = None if episode.stream is None else self._carried.get(episode.stream)
        if carried is not None and carried[0] == episode.start:
            _, old_table, old_memory = carried
            _, rows, old_rows = np.intersect1d(episode.keys, old_table.keys, return_indices=True)
            for column, old_column in zip(table.columns(), old_table.columns(), strict=True):
                column[rows] = old_column[old_rows]
            memory[rows] = old_memory[old_rows]
        return table, memory

    def _remember(self, table: TrackTable, memory: Tensor, rows: np.ndarray, taken: Candidates) -> Tensor:
        is_new = table.hits[rows] == 0
        memory = torch.where(self.scorer.tensor(table.hits > 0)[:, None], memory, 0)
        table.hit(rows, Detections.of_boxes(taken.boxes))
        table.motion[rows[is_new]] = table.kalman.start(taken.boxes[is_new])
        return self.scorer.remember(memory, rows, taken)

    def _candidates(self, episode: Episode, looks: Tensor, slots: np.ndarray) -> Candidates:
        chosen = looks.index_select(0, self.scorer.tensor(slots))
        return Candidates(chosen, episode.batch.boxes[slots], episode.image_size, episode.frame_rate)
