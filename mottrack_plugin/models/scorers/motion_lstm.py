"""The motion LSTM. Shapes: M tracks, N detections, P pairs."""

import torch
from mmdet.registry import MODELS
from mmdet.utils import OptMultiConfig
from mmengine.model import BaseModule
from torch import Tensor, nn

from .bilinear_lstm import step_lstm
from .classifier import PAIRS_AT_ONCE

# Of 10 * (top / H, left / W, height / H, width / W), as the paper's authors measured them.
_MEAN = (3.13407819, 4.4261435, 1.90255835, 0.42575831)
_STD = (1.90437055, 2.41598032, 1.56631271, 0.4068819)


@MODELS.register_module()
class MotionLSTM(BaseModule):
    """Reads a track's boxes. A pair is judged by stepping once more, with the candidate's box."""

    statistics: Tensor

    def __init__(
        self, hidden_channels: int = 64, out_channels: int = 8, init_cfg: OptMultiConfig = None
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.out_channels = out_channels
        self.state_size = 2 * hidden_channels
        self.encode = nn.Linear(4, hidden_channels)
        self.cell = nn.LSTMCell(hidden_channels, hidden_channels)
        self.output = nn.Linear(hidden_channels, out_channels)
        self.register_buffer("statistics", torch.tensor([_MEAN, _STD]), persistent=False)

    def embed(self, boxes: Tensor, image_size: tuple[int, int]) -> Tensor:
        """The LSTM's inputs for ``boxes`` (N, 4) in an image of this width and height."""
        (x1, x2), (y1, y2) = ((10 * boxes[:, axis::2] / image_size[axis]).unbind(dim=1) for axis in (0, 1))
        mean, deviation = self.statistics
        return self.encode((torch.stack([y1, x1, y2 - y1, x2 - x1], dim=1) - mean) / deviation).relu()

    def step(self, state: Tensor, rows: Tensor, inputs: Tensor) -> Tensor:
        """Step all M tracks: ``rows`` with their ``inputs``, and the missed ones with zeros."""
        all_inputs = inputs.new_zeros(len(state), inputs.shape[1]).index_copy(0, rows, inputs)
        return step_lstm(self.cell, all_inputs, state)

    def forward(self, state: Tensor, inputs: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        """(P, out_channels) for the pairs of ``state[rows]`` and ``inputs[columns]``."""
        # The cell written out, so that its two matrix products run for each track and box, not each pair.
        hidden, memory = state.chunk(2, dim=1)
        from_tracks = hidden @ self.cell.weight_hh.T + self.cell.bias_hh
        from_boxes = inputs @ self.cell.weight_ih.T + self.cell.bias_ih
        outputs = []
        for tracks, boxes in zip(rows.split(PAIRS_AT_ONCE), columns.split(PAIRS_AT_ONCE), strict=True):
            gates = from_tracks.index_select(0, tracks) + from_boxes.index_select(0, boxes)
            write, forget, _, read = gates.sigmoid().chunk(4, dim=1)
            candidate = gates.chunk(4, dim=1)[2].contiguous().tanh()
            stepped = read * (forget * memory.index_select(0, tracks) + write * candidate).tanh()
            outputs.append(self.output(stepped))
        return torch.cat(outputs).relu()
