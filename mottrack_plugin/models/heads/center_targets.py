"""Training targets of the centre-point heads. Lengths are in cells of the output map; N is objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from mmengine.structures import InstanceData
from torch import Tensor

from ..layers.sampling import cells_at, xy_of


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
        boxes = torch.cat([instances.bboxes for instances in batch]).float() / stride
        images = torch.cat([torch.full_like(each.labels, image) for image, each in enumerate(batch)])
        centers = _inside((boxes[:, :2] + boxes[:, 2:]) / 2, features)
        labels = torch.cat([instances.labels for instances in batch])
        return cls(boxes, labels, centers, cells_at(centers, images, features))

    @property
    def sizes(self) -> Tensor:
        """Width and height, (N, 2)."""
        return self.boxes[:, 2:] - self.boxes[:, :2]


def _inside(points: Tensor, features: Tensor) -> Tensor:
    """``points`` (N, 2: x, y), clamped into the map. Its size as a tensor would be copied to the GPU."""
    height, width = features.shape[2:]
    return torch.stack([points[:, 0].clamp(0, width - 1), points[:, 1].clamp(0, height - 1)], dim=1)


def corner_radius(sizes: Tensor) -> Tensor:
    """FairMOT's radius (N,): floor(-0.7 (h + w) + sqrt(0.49 (h + w)^2 + 0.84 h w)), sides rounded up."""
    sides = sizes.ceil().long()
    total, area = sides.sum(dim=1), sides[:, 0] * sides[:, 1]
    # Times ten, all but the root is whole. float32 can miss that by one, and not every device has float64.
    square = 49 * total**2 + 84 * area
    root = square.float().sqrt().round().long()
    return ((root - (root**2 > square).long() - 7 * total) // 10).float()


def draw_gaussians(
    heatmap: Tensor, targets: CenterTargets, radii: Tensor, sigmas: Tensor, peak: float
) -> None:
    """Raise the contiguous ``heatmap`` (B, classes, H, W) to a Gaussian at each target's cell.

    ``radii`` and ``sigmas`` are (N, 2: x, y); a Gaussian is cut off beyond its radii.
    """
    height, width = heatmap.shape[2:]
    centers = xy_of(targets.cells)
    corners = _inside(centers - radii.long(), heatmap)
    sides = _inside(centers + radii.long(), heatmap) + 1 - corners
    # Every cell of every object's window in one list, so that a GPU needs a few kernels in all.
    areas = sides[:, 0] * sides[:, 1]
    owners = torch.repeat_interleave(areas)
    places = torch.arange(len(owners), device=heatmap.device) - (areas.cumsum(dim=0) - areas)[owners]
    widths = sides[owners, 0]
    cells = corners[owners] + torch.stack([places % widths, places // widths], dim=1)
    across, down = torch.exp(-((cells - centers[owners]) ** 2) / (2 * sigmas[owners] ** 2)).unbind(dim=1)
    planes = (targets.cells[:, 0] * heatmap.shape[1] + targets.labels)[owners]
    flat = (planes * height + cells[:, 1]) * width + cells[:, 0]
    heatmap.view(-1).scatter_reduce_(0, flat, (peak * down * across).to(heatmap.dtype), "amax")
