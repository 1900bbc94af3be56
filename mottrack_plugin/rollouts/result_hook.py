"""What a training run of the learned tracker leaves: its network, its config and its held-out score."""

from collections.abc import Iterable
from pathlib import Path

from mmdet.registry import HOOKS
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..apis.replay import Clip, replay
from ..apis.tuning import Tuning
from ..datasets.simulation.dataset import HeldOut
from ..perception.association_export import export_association
from ..pipeline import Pipeline


@HOOKS.register_module()
class AssociationResultHook(Hook):
    """Writes ``association.onnx``, and ``tracker.py`` for ``--tracker``, into the work folder.

    If the dataset holds footage out, it is scored before the first step and after the last.
    """

    @master_only
    def before_train(self, runner: Runner) -> None:
        if runner.train_dataloader.dataset.held_out and runner.iter == 0:
            # A checkpoint keeps it, for a run that is resumed.
            runner.message_hub.update_info("hota_before", self._score(runner))

    @master_only
    def after_train(self, runner: Runner) -> None:
        model, folder = runner.train_loop.model, Path(runner.work_dir)
        export_association(model.association, weights := folder / "association.onnx")
        settings, hota = {**model.tracker_config, "association_weights": str(weights.absolute())}, {}
        if (before := runner.message_hub.get_info("hota_before")) is not None:
            held_out = runner.train_dataloader.dataset.held_out
            hota[f"held out ({', '.join(each.description for each in held_out)})"] = (
                before,
                self._score(runner),
            )
        result = Tuning(settings, hota)
        result.write(folder / "tracker.py")
        for line in [*result.describe(), f"Track with --tracker {folder / 'tracker.py'}"]:
            runner.logger.info(line)

    def _score(self, runner: Runner) -> float:
        pipeline = runner.train_loop.pipeline
        hota = float(
            replay(pipeline, _clips(pipeline, runner.train_dataloader.dataset.held_out))["combined"]["HOTA"]
        )
        runner.logger.info(f"Held-out HOTA after {runner.iter} iterations: {hota:.2f}")
        return hota


def _clips(pipeline: Pipeline, held_out: Iterable[HeldOut]) -> Iterable[Clip]:
    for each in held_out:
        pipeline.reset()
        yield Clip(
            each.sequence, dict(zip(each.frames, map(pipeline.filter, each.clip.frames()), strict=True))
        )
