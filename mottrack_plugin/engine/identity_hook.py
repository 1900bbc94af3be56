"""Sizes the identity classifier from the training data."""

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from ..errors import InputError
from ..models.losses.identity import IdentityLoss


@HOOKS.register_module()
class IdentityCountHook(Hook):
    """Gives each ``IdentityLoss`` the dataset's number of identities. One that has it already is kept."""

    priority = "VERY_HIGH"

    def before_train(self, runner: Runner) -> None:
        count = runner.train_dataloader.dataset.metainfo.get("num_identities")
        if count is None:
            raise InputError("IdentityCountHook needs a dataset with num_identities in its metainfo")
        count = max(count, 1)
        for loss in runner.model.modules():
            if not isinstance(loss, IdentityLoss) or loss.num_identities == count:
                continue
            if runner.iter > 0:
                raise InputError(
                    f"cannot resume: the checkpoint has {loss.num_identities} identities, the data {count}. "
                    "To fine-tune, drop --resume and give --cfg-options load_from=CHECKPOINT"
                )
            runner.logger.info(
                f"The identity classifier is reset for {count} identities; other weights are kept."
            )
            loss.reset(count)
        if is_model_wrapper(runner.model):
            # The wrapper's gradient buckets have the shapes from before any checkpoint or reset.
            runner.model = runner.model.module
            runner.model = runner.wrap_model(runner.cfg.get("model_wrapper_cfg"), runner.model)
