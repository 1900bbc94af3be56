"""An output branch that can run on the whole map or at a few cells."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from .sampling import neighborhoods, read_cells

_BAND = 16


class Branch(nn.Module):
    """A k x k convolution, ReLU and a 1 x 1 convolution.

    The last layer always runs in fp32: in half precision neighbouring heatmap cells would tie,
    and large boxes would move in steps of whole pixels.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        kernel_size: int = 3,
        bias: float = 0.0,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.hidden = nn.Conv2d(in_channels, hidden_channels, kernel_size, padding=kernel_size // 2)
        self.output = nn.Conv2d(hidden_channels, out_channels, 1)
        nn.init.constant_(self.output.get_parameter("bias"), bias)

    def forward(self, features: Tensor) -> Tensor:
        """(B, C, H, W) to (B, out_channels, H, W)."""
        if torch.is_grad_enabled() or features.is_cuda or torch.onnx.is_in_onnx_export():
            return self._finish(self.hidden(features).permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        # In bands of rows, the wide hidden map stays in the CPU's cache.
        reach = self.kernel_size // 2
        padded = functional.pad(features, (0, 0, reach, reach))
        convolve = partial(
            functional.conv2d, weight=self.hidden.weight, bias=self.hidden.bias, padding=(0, reach)
        )
        bands = (padded[:, :, top : top + _BAND + 2 * reach] for top in range(0, features.shape[2], _BAND))
        outputs = [self._finish(convolve(band).permute(0, 2, 3, 1)) for band in bands]
        return torch.cat(outputs, dim=1).permute(0, 3, 1, 2)

    def at(self, features: Tensor, cells: Tensor, read: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """``forward`` at N cells only: (N, out_channels). ``read`` may compute the input there on demand."""
        around, inside = neighborhoods(cells, self.kernel_size, features)
        patches = (read or partial(read_cells, features))(around) * inside
        weight = self.hidden.weight.permute(0, 2, 3, 1).flatten(1)
        return self._finish(functional.linear(patches.reshape(-1, weight.shape[1]), weight, self.hidden.bias))

    def _finish(self, hidden: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            return functional.linear(hidden.relu_().float(), self.output.weight.flatten(1), self.output.bias)
