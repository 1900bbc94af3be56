"""Training the mending network on its own runs over other trackers' results."""

from collections.abc import Sequence
from dataclasses import replace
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
from .mistakes import spoiled, tracked, true_tracks, with_label_gaps
from .teacher import Lesson


@LOOPS.register_module()
class HindsightLoop(RolloutLoop):
    """Trains ``LearnedMending``. A tracker plays each clip, and the network mends its tracks.

    Args:
        trackers: Each has a ``tracker``'s config, and a ``weight`` that says how often it is drawn.
        reported_prob: How often the boxes that the tracker reported are mended, and not its detections'.
        spare_prob: How often the spare detections are known otherwise. A result file has none.
        scoreless_prob: How often a result file has no scores.
        truth_prob, spoiled_prob: How often the true tracks stand in for a tracker's, and how often those
            are then given mistakes.
        label_gap_prob: How often true tracks lack some of their hidden boxes.
        truth_cost: Harming true tracks costs so many times what another mistake does.
    """

    def __init__(
        self,
        runner: Runner,
        dataloader: dict[str, Any],
        trackers: Sequence[dict[str, Any]],
        reported_prob: float = 0.35,
        spare_prob: float = 0.8,
        scoreless_prob: float = 0.25,
        truth_prob: float = 0.3,
        spoiled_prob: float = 0.15,
        label_gap_prob: float = 0.6,
        truth_cost: float = 3.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(runner, dataloader, **kwargs)
        self.reported_prob, self.spare_prob, self.scoreless_prob = reported_prob, spare_prob, scoreless_prob
        self.truth_prob, self.spoiled_prob, self.truth_cost = truth_prob, spoiled_prob, truth_cost
        self.label_gap_prob = label_gap_prob
        # The clips bring their own camera motion and embeddings.
        self._pipelines = [
            Pipeline({**each["tracker"], "camera": None, "scorers": None}) for each in trackers
        ]
        weights = [each["weight"] for each in trackers]
        self._shares = np.divide(weights, sum(weights))
        self._mender = build_mender({}, self.player)

    def play(self, clip: BoxClip) -> tuple[list[Lesson], float]:
        if clip.happens(self.truth_prob):
            tracklets = true_tracks(clip)
            tracklets = with_label_gaps(tracklets, clip) if clip.happens(self.label_gap_prob) else tracklets
            if clip.happens(self.spoiled_prob):
                return mend(self._mender, spoiled(tracklets, clip), clip)
            return mend(self._mender, tracklets, clip, self.truth_cost)
        pipeline = self._pipelines[clip.random.choice(len(self._shares), p=self._shares)]
        tracklets = tracked(pipeline, clip, as_reported := clip.happens(self.reported_prob))
        if as_reported or not clip.happens(self.spare_prob):
            tracklets = replace(tracklets, spare=None)
            if clip.happens(self.scoreless_prob):
                tracklets.scores[:] = 1
        return mend(self._mender, tracklets, clip)


@HOOKS.register_module()
class MendingResultHook(Hook):
    """Writes ``mending.onnx`` into the work folder."""

    @master_only
    def after_train(self, runner: Runner) -> None:
        export_mending(runner.train_loop.model.association, path := Path(runner.work_dir) / "mending.onnx")
        runner.logger.info(f"Mend with --set mending_weights={path}")
