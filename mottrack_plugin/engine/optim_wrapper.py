"""Mixed precision that also works on a CPU, which mmengine's ``AmpOptimWrapper`` refuses."""

from collections.abc import Iterator
from contextlib import contextmanager

from mmdet.registry import OPTIM_WRAPPERS
from mmengine.optim import OptimWrapper
from torch import nn

from ..models.precision import computing_in, has_native_bf16


@OPTIM_WRAPPERS.register_module()
class BF16OptimWrapper(OptimWrapper):
    """Runs the forward pass in bf16 where the device has it natively, and in fp32 elsewhere."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device
        with (
            super().optim_context(model),
            computing_in("bf16" if has_native_bf16(device) else "fp32", device),
        ):
            yield
