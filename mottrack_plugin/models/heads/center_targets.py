"""Training targets of the centre-point heads. Lengths are in cells of the output map; N is objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from mmengine.structures import InstanceData
from torch import Tensor

from ..layers.sampling import cells_at


@dataclass(frozen=True)
class CenterTargets:
    """A batch's objects: ``boxes`` (N, 4), ``labels`` (N,), ``centers`` (N, 2: x, y) and their ``cells``.

    A centre beyond the edge is clamped into the map, while its box stays whole.
    """

    boxes: Tensor
    labels: Tensor
    centers: Tensor
    cells: Tensor

    @classmethod
    def of(cls, batch: Sequence[InstanceData], stride: int, features: Tensor) -> "CenterTargets":
        height, width = features.shape[2:]
        boxes = torch.cat([instances.bboxes for instances in batch]).float() / stride
        images = torch.cat([torch.full_like(each.labels, image) for image, each in enumerate(batch)])
        centers = (
            ((boxes[:, :2] + boxes[:, 2:]) / 2).clamp(min=0).minimum(boxes.new_tensor([width, height]) - 1)
        )
        labels = torch.cat([instances.labels for instances in batch])
        return cls(boxes, labels, centers, cells_at(centers, images, features))

    @property
    def sizes(self) -> Tensor:
        """Width and height, (N, 2)."""
        return self.boxes[:, 2:] - self.boxes[:, :2]


def corner_radius(sizes: Tensor) -> Tensor:
    """FairMOT's radius (N,): floor(-0.7 (h + w) + sqrt(0.49 (h + w)^2 + 0.84 h w)), sides rounded up."""
    sides = sizes.double().ceil()
    total, area = sides.sum(dim=1), sides.prod(dim=1)
    return (-0.7 * total + (0.49 * total**2 + 0.84 * area).sqrt()).floor().float()


def draw_gaussians(
    heatmap: Tensor, targets: CenterTargets, radii: Tensor, sigmas: Tensor, peak: float
) -> None:
    """Raise ``heatmap`` (B, classes, H, W) to a Gaussian at each target's cell.

    ``radii`` and ``sigmas`` are (N, 2: x, y); a Gaussian is cut off beyond its radii.
    """
    height, width = heatmap.shape[2:]
    steps = torch.arange(max(height, width), device=heatmap.device)
    distances = steps - targets.cells[:, [2, 1], None]
    profiles = torch.exp(-(distances**2) / (2 * sigmas[..., None] ** 2))
    objects = zip(
        targets.cells.tolist(), targets.labels.tolist(), radii.long().tolist(), profiles, strict=True
    )
    for (image, y, x), label, (radius_x, radius_y), (across, down) in objects:
        rows = slice(max(y - radius_y, 0), min(y + radius_y + 1, height))
        columns = slice(max(x - radius_x, 0), min(x + radius_x + 1, width))
        heatmap[image, label, rows, columns].clamp_(min=peak * down[rows, None] * across[columns])
