"""Training on the tracker's own runs: it plays a clip, learns from recent clips, and plays the next."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from mmdet.registry import LOOPS
from mmengine.model import is_model_wrapper
from mmengine.runner import IterBasedTrainLoop, Runner
from torch import nn

from ..datasets.simulation.clip import BoxClip
from ..pipeline import Pipeline
from .player import Player
from .replay_buffer import ReplayBuffer, into_shards
from .teacher import Lesson, play


class RolloutLoop(IterBasedTrainLoop):
    """Trains a model's ``association`` on a ``BoxClipDataset``. An iteration is one step of the optimiser.

    The dataloader's workers play the clips, on the CPU. They do not wait for each step, so only a run
    without workers gives the same weights twice.

    Args:
        steps_per_clip: After so many steps, the tracker plays another clip with the latest weights.
        first_clips: It plays so many before the first step, also when it resumes.
        hard_error_rate: A clip with this share of wrong matches is drawn half as often as a flawless one.
            A hopeless clip has most mistakes to learn from, but each costs its score least.
        batch_shards, buffer_shards, shard_rows: A batch and the buffer have so many shards, each with about
            so many tracks and detections.
    """

    def __init__(
        self,
        runner: Runner,
        dataloader: dict[str, Any],
        steps_per_clip: int = 16,
        first_clips: int = 30,
        hard_error_rate: float = 0.02,
        batch_shards: int = 20,
        buffer_shards: int = 40000,
        shard_rows: int = 200,
        **kwargs: Any,
    ) -> None:
        super().__init__(runner, dataloader, **kwargs)
        # ``run`` draws its own clips, so this iterator's workers would only idle.
        del self.dataloader_iterator
        self.steps_per_clip, self.first_clips, self.batch_shards = steps_per_clip, first_clips, batch_shards
        self.hard_error_rate, self.shard_rows = hard_error_rate, shard_rows
        self.buffer = ReplayBuffer(buffer_shards, np.random.default_rng([runner.seed, runner.rank]))
        self.model = runner.model.module if is_model_wrapper(runner.model) else runner.model
        self.player = Player(self.model.association)
        self.dataloader.collate_fn = self._play

    def play(self, clip: BoxClip) -> tuple[list[Lesson], float]:
        """The clip's lessons, and the share of ``player``'s matches that were wrong."""
        raise NotImplementedError

    def run(self) -> nn.Module:
        self.player.follow(self.model.association)
        self.runner.call_hook("before_train")
        self.runner.call_hook("before_train_epoch")
        self.dataloader.sampler.steps = range(self.iter // self.steps_per_clip, sys.maxsize)
        batches, val_loop = self._batches(), self.runner.val_loop
        while self.iter < self.max_iters and not self.stop_training:
            self.run_iter(next(batches))
            is_due = self.iter % self.val_interval == 0 or self.iter == self.max_iters
            if val_loop is not None and self.iter >= self.val_begin and is_due:
                val_loop.run()
        self.player.follow(self.model.association)
        self.runner.call_hook("after_train_epoch")
        self.runner.call_hook("after_train")
        return self.runner.model

    def _play(self, clips: list[BoxClip]) -> list[tuple[list[Lesson], float]]:
        """Each clip's shards, and their weight."""
        played = []
        for clip in clips:
            lessons, error_rate = self.play(clip)
            shards = into_shards(lessons, self.shard_rows, clip.random)
            played.append((shards, 1 / (1 + error_rate / self.hard_error_rate)))
        return played

    def _batches(self) -> Iterator[dict[str, Any]]:
        for count, played in enumerate(self.dataloader, start=1):
            for shards, weight in played:
                self.buffer.add(shards, weight)
            for _ in range(self.steps_per_clip if count >= self.first_clips and len(self.buffer) else 0):
                inputs, targets = self.buffer.sample(self.batch_shards)
                yield {"inputs": inputs, "data_samples": targets}
            self.player.follow(self.model.association)


@LOOPS.register_module()
class OnPolicyLoop(RolloutLoop):
    """Trains ``LearnedAssociation``, which its own tracker plays with."""

    def __init__(self, runner: Runner, dataloader: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(runner, dataloader, **kwargs)
        # The clips bring their own camera motion and embeddings.
        self.pipeline = Pipeline(
            {**self.model.tracker_config, "network": self.player, "camera": None, "scorers": None}
        )

    def play(self, clip: BoxClip) -> tuple[list[Lesson], float]:
        return play(self.pipeline, clip)
