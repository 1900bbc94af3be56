"""Sizes the identity classifier and the heatmap from the training data."""

from mmdet.registry import HOOKS
from mmengine.hooks import EMAHook, Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from torch import Size, nn

from ..errors import InputError
from ..models.heads.center_head import BaseCenterHead
from ..models.losses.identity import IdentityLoss
from .draws_hook import FreshDrawsHook


@HOOKS.register_module()
class IdentityCountHook(Hook):
    """Gives each ``IdentityLoss`` the dataset's number of identities, and each centre head its number
    of classes. One that has it already is kept."""

    priority = "VERY_HIGH"

    def before_run(self, runner: Runner) -> None:
        # Every config that trains on our identity datasets lists this hook, whichever runner it uses.
        FreshDrawsHook.add_to(runner)

    def before_train(self, runner: Runner) -> None:
        metainfo = runner.train_dataloader.dataset.metainfo
        if "num_identities" not in metainfo:
            raise InputError("IdentityCountHook needs a dataset with num_identities in its metainfo")
        identities, classes = max(metainfo["num_identities"], 1), len(metainfo["classes"])
        for module in runner.model.modules():
            if isinstance(module, IdentityLoss) and module.num_identities != identities:
                _announce(runner, "identity classifier", module.num_identities, identities, "identities")
                module.reset(identities)
            if isinstance(module, BaseCenterHead) and module.num_classes != classes:
                _announce(runner, "heatmap", module.num_classes, classes, "classes")
                module.set_classes(classes)
        for hook in runner.hooks:
            if isinstance(hook, EMAHook):
                _adopt_sizes(hook.ema_model.module, hook.src_model)
        if is_model_wrapper(runner.model):
            # The wrapper's gradient buckets have the shapes from before any checkpoint or reset.
            runner.model = runner.model.module
            runner.model = runner.wrap_model(runner.cfg.get("model_wrapper_cfg"), runner.model)


def _adopt_sizes(average: nn.Module, model: nn.Module) -> None:
    """The average was copied from the model before that had its sizes."""
    for copy, module in zip(average.modules(), model.modules(), strict=True):
        if isinstance(module, IdentityLoss | BaseCenterHead) and _shapes(copy) != _shapes(module):
            copy.load_state_dict(module.state_dict())


def _shapes(module: nn.Module) -> list[Size]:
    return [each.shape for each in module.parameters()]


def _announce(runner: Runner, part: str, old: int, new: int, things: str) -> None:
    if runner.iter > 0:
        raise InputError(
            f"cannot resume: the checkpoint has {old} {things}, the data {new}. "
            "To fine-tune, drop --resume and give --cfg-options load_from=CHECKPOINT"
        )
    runner.logger.info(f"The {part} is reset for {new} {things}; other weights are kept.")
