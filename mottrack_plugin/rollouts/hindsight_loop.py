"""Training the mending network on its own runs over other trackers' results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import HOOKS, LOOPS
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..datasets.simulation.clip import BoxClip
from ..perception.association_export import export_mending
from ..pipeline import Pipeline
from ..pipeline.mending import build_mender
from .hindsight import mend
from .loop import RolloutLoop
from .mistakes import spoiled, tracked, true_tracks
from .teacher import Lesson


@LOOPS.register_module()
class HindsightLoop(RolloutLoop):
    """Trains ``LearnedMending``. A tracker plays each clip, and the network mends its tracks.

    Args:
        trackers: Each has a ``tracker``'s config, or None for the true tracks, and a ``weight`` that says how
            often it is drawn.
        as_file_prob: How often only what a result file holds is mended: no spare detections, and the boxes
            as they were reported.
        scoreless_prob: How often such a file has no scores.
    """

    def __init__(
        self,
        runner: Runner,
        dataloader: dict[str, Any],
        trackers: Sequence[dict[str, Any]],
        as_file_prob: float = 0.4,
        scoreless_prob: float = 0.25,
        **kwargs: Any,
    ) -> None:
        super().__init__(runner, dataloader, **kwargs)
        self.as_file_prob, self.scoreless_prob = as_file_prob, scoreless_prob
        # The clips bring their own camera motion and embeddings.
        configs = [each["tracker"] for each in trackers]
        self._pipelines = [each and Pipeline({**each, "camera": None, "scorers": None}) for each in configs]
        self._shares = np.array([each["weight"] for each in trackers]) / sum(
            each["weight"] for each in trackers
        )
        self._mender = build_mender({}, self.player)

    def play(self, clip: BoxClip) -> tuple[list[Lesson], float]:
        pipeline = self._pipelines[clip.random.choice(len(self._shares), p=self._shares)]
        as_file = clip.happens(self.as_file_prob)
        tracklets = tracked(pipeline, clip, as_file)
        if as_file and clip.happens(self.scoreless_prob):
            tracklets.scores[:] = 1
        return mend(self._mender, tracklets, clip)


@HOOKS.register_module()
class MendingResultHook(Hook):
    """Writes ``mending.onnx`` into the work folder."""

    @master_only
    def after_train(self, runner: Runner) -> None:
        export_mending(runner.train_loop.model.association, path := Path(runner.work_dir) / "mending.onnx")
        runner.logger.info(f"Mend with --set mending_weights={path}")
