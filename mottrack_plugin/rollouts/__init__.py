"""Training the learned tracker on its own runs over labelled boxes."""

from mmdet.registry import OPTIMIZERS
from timm.optim import Muon

from .hindsight_loop import HindsightLoop, MendingResultHook
from .loop import OnPolicyLoop
from .result_hook import AssociationResultHook

OPTIMIZERS.register_module("TimmMuon", module=Muon)

__all__ = ["AssociationResultHook", "HindsightLoop", "MendingResultHook", "OnPolicyLoop"]
