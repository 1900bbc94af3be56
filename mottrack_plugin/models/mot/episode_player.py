"""Running the scorer through an episode: the tracker's life cycle, with the truth as its assigner."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...formats.episodes import Episode
from ...structures import Detections
from ...tracking import Gate, TrackTable
from ...tracking.clock import TimeStep
from ...tracking.life_cycle import LifeCycle
from ...tracking.motion import ConstantVelocityMotion
from ...tracking.rules import TimeoutRule
from ..scorers.pair_scorer import Candidates, PairScorer


@dataclass(frozen=True)
class ScoredFrame:
    """For each pair: the scorer's ``log_odds``, the truth, and the frames since the track was last seen."""

    log_odds: Tensor
    is_same: np.ndarray
    gaps: np.ndarray


class EpisodePlayer:
    """Carries each video's tracks from one real episode to the next, cut off from the gradient.

    The table's keys are the true identities. The scorer's memory needs gradients, so it stands beside
    the table, with a row for each of the episode's identities.
    """

    def __init__(self, scorer: PairScorer) -> None:
        self.scorer = scorer
        self._carried: dict[int, tuple[int, TrackTable, Tensor]] = {}

    def play(
        self,
        episode: Episode,
        embeddings: Tensor,
        head: str,
        new_track_prob: float = 0.0,
        miss_prob: float = 0.0,
    ) -> Iterator[ScoredFrame]:
        """The probabilities are those of ``BilinearLSTMTrack``."""
        rate = episode.frame_rate
        timeout = TimeoutRule(max_lost_seconds=episode.max_misses / rate)
        life_cycle = LifeCycle(ConstantVelocityMotion(kalman="width"), Gate(), [], [timeout])
        table, memory = self._starting_state(episode)
        for time, slots in enumerate(episode.slots):
            frame = episode.start + time
            life_cycle.advance(table, TimeStep(frame + 1, frame / rate, 1 / rate, rate))
            living, seen = episode.keys.searchsorted(table.keys), np.flatnonzero(slots >= 0)
            seen = seen[np.random.rand(len(seen)) >= miss_prob]
            if time >= episode.first_scored and len(living) and len(seen):
                is_same = living[:, None] == seen
                rivals = ~(is_same & (np.random.rand(len(seen)) < new_track_prob))
                rows, columns = np.indices(is_same.shape).reshape(2, -1)
                candidates = self._candidates(episode, embeddings, slots[seen])
                log_odds = self.scorer(memory[living], table, candidates, (rows, columns), head, rivals)
                yield ScoredFrame(log_odds, is_same.ravel(), table.misses[rows])
            remembered = np.flatnonzero(episode.is_remembered[time])
            taken = self._candidates(episode, embeddings, slots[remembered])
            is_alive = self.scorer.tensor(np.isin(episode.keys, table.keys))
            memory = self.scorer.remember(torch.where(is_alive[:, None], memory, 0), remembered, taken)
            table = _assign_truly(life_cycle, table, episode.keys[remembered], Detections.of(taken.boxes))
            if episode.stream is not None and time + 1 == episode.stride:
                kept = memory[episode.keys.searchsorted(table.keys)].detach()
                self._carried[episode.stream] = (frame + 1, table[np.arange(len(table))], kept)

    def _starting_state(self, episode: Episode) -> tuple[TrackTable, Tensor]:
        memory = self.scorer.tensor(np.zeros((len(episode.keys), self.scorer.memory_size)))
        carried = None if episode.stream is None else self._carried.get(episode.stream)
        if carried is None or carried[0] != episode.start:
            return TrackTable.empty(), memory
        _, table, old_memory = carried
        _, rows, old_rows = np.intersect1d(episode.keys, table.keys, return_indices=True)
        memory[rows] = old_memory[old_rows]
        return table[old_rows], memory

    def _candidates(self, episode: Episode, embeddings: Tensor, slots: np.ndarray) -> Candidates:
        chosen = embeddings.index_select(0, self.scorer.tensor(slots))
        return Candidates(chosen, episode.batch.boxes[slots], episode.image_size)


def _assign_truly(life_cycle: LifeCycle, table: TrackTable, keys: np.ndarray, seen: Detections) -> TrackTable:
    """The table, ordered by key, after the identities ``keys`` were seen."""
    is_known = np.isin(keys, table.keys)
    life_cycle.carry_on(table, table.keys.searchsorted(keys[is_known]), seen[is_known])
    table = life_cycle.start(table[~life_cycle.ending(table)], seen[~is_known], keys[~is_known])
    table.ids[life_cycle.newly_confirmed(table)] = 1
    return table[table.keys.argsort()]
