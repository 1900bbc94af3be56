"""The association network as a model that mmengine's Runner trains."""

from collections.abc import Iterable
from typing import Any

import torch
from mmdet.registry import MODELS
from mmengine.model import BaseModel
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...errors import InputError
from ...tracking.learned.interface import Inputs, Targets

# A reported box is right from an IoU of 0.5, as in MOTA. The label rises over about this range around it.
_RIGHT_IOU, _IOU_SOFTNESS = 0.5, 0.05
# A box that is this many sides off is simply wrong, and must not pull harder than the others.
_LARGEST_ERROR = 0.5
_LARGEST_ODDS = 25.0


@MODELS.register_module()
class LearnedAssociation(BaseModel):
    """Trains an ``AssociationNetwork`` in ``OnPolicyLoop``.

    Args:
        tracker: The tracker that plays the clips, with this network in it.
        loss_weights: Changes to the weight of each term.
    """

    def __init__(
        self,
        association: dict[str, Any],
        tracker: dict[str, Any],
        loss_weights: dict[str, float] | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.association = MODELS.build(association)
        self.tracker_config = tracker
        defaults = dict(
            identity=0.6, continuity=0.6, motion=0.2, report=0.5, boxes=0.5, ending=0.1, birth=0.5
        )
        self.loss_weights = defaults | (loss_weights or {})

    def forward(self, inputs: Inputs[Tensor], data_samples: Any = None, mode: str = "loss") -> Any:
        if mode != "loss":
            raise InputError(f"LearnedAssociation has no mode {mode!r}; it tracks through LearnedTracker")
        # The network is too small to gain from mixed precision, and its pooling needs float32.
        with torch.autocast(inputs.tracks.device.type, enabled=False):
            terms = self._terms(Inputs(*in_float32(inputs)), Targets(*in_float32(data_samples)))
        count = max(len(inputs.detections), 1)
        return {f"loss_{name}": self.loss_weights[name] * term / count for name, term in terms.items()}

    def _terms(self, inputs: Inputs[Tensor], targets: Targets[Tensor]) -> dict[str, Tensor]:
        decisions, reasons = self.association.explain(inputs)
        sides = ((inputs.rows, len(inputs.tracks)), (inputs.columns, len(inputs.detections)))
        matched = box_terms(
            decisions.matched_odds, decisions.matched_offsets, targets.matched_offsets, targets.matched_counts
        )
        missed = box_terms(
            decisions.missed_odds, decisions.missed_offsets, targets.missed_offsets, targets.missed_counts
        )
        return {
            "identity": sum(choice_loss(reasons.same_odds, targets.is_same, *each) for each in sides),
            "continuity": sum(choice_loss(reasons.follows_odds, targets.follows, *each) for each in sides),
            "motion": reasons.surprise @ targets.follows.nan_to_num(),
            "report": matched[0] + missed[0],
            "boxes": matched[1] + missed[1],
            "ending": _binary_loss(decisions.return_odds, targets.returns),
            "birth": _binary_loss(decisions.birth_odds, targets.is_object),
        }


def choice_loss(odds: Tensor, is_right: Tensor, owners: Tensor, count: int) -> Tensor:
    """Each owner chooses among its pairs and none, whose log-odds are 0. This is the sum of
    -log(probability of a right choice); none is right for an owner without a right pair. A pair with NaN
    is as good as a right choice."""
    weights, is_free = odds.clamp(-_LARGEST_ODDS, _LARGEST_ODDS).exp(), is_right.isnan()
    right, free = (
        odds.new_zeros(count).index_add(0, owners, weights * each) for each in (is_right == 1, is_free)
    )
    return (
        odds.new_ones(count).index_add(0, owners, weights).log() - (right + (right == 0) + free).log()
    ).sum()


def in_float32(tensors: Iterable[Tensor]) -> list[Tensor]:
    return [each.float() if each.is_floating_point() else each for each in tensors]


def _binary_loss(odds: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(
        odds, targets.nan_to_num(), targets.isfinite().float(), reduction="sum"
    )


def box_terms(odds: Tensor, offsets: Tensor, true_offsets: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """The loss of the decision to report, whose label follows from the network's own box, and of that box."""
    has_truth = true_offsets[:, 0].isfinite()
    own, true = _corners(offsets), _corners(true_offsets.nan_to_num())
    sides = (true[:, 2:] - true[:, :2]).clamp(min=1e-3)
    errors = ((own - true) / sides.repeat(1, 2)).abs().clamp(max=_LARGEST_ERROR)
    with torch.no_grad():
        shared = (own[:, 2:].minimum(true[:, 2:]) - own[:, :2].maximum(true[:, :2])).clamp(min=0).prod(dim=1)
        iou = shared / ((own[:, 2:] - own[:, :2]).clamp(min=0).prod(dim=1) + sides.prod(dim=1) - shared)
        is_right = counts * has_truth * ((iou - _RIGHT_IOU) / _IOU_SOFTNESS).sigmoid()
    return _binary_loss(odds, is_right), errors.sum(dim=1) @ has_truth.float()


def _corners(offsets: Tensor) -> Tensor:
    halves = (1 + offsets[:, 2:]) / 2
    return torch.cat([offsets[:, :2] - halves, offsets[:, :2] + halves], dim=1)
