"""Networks, losses and trackers, registered in mmdet's ``MODELS``."""

from .backbones.timm_backbone import TimmTrunk
from .heads.center_head import CenterPointHead
from .heads.giou_center_head import GIoUCenterHead
from .heads.reid_head import GTEReIDHead
from .losses.center_focal import CenterFocalLoss
from .losses.identity import IdentityLoss
from .losses.uncertainty import UncertaintyWeighting
from .mot.relationtrack import RelationTrack
from .necks.dla_up import DLAUpNeck
from .necks.gcd import GCDNeck
from .necks.top_down import TopDownNeck
from .trackers.cascade_tracker import CascadeTracker

__all__ = [
    "CascadeTracker",
    "CenterFocalLoss",
    "CenterPointHead",
    "DLAUpNeck",
    "GCDNeck",
    "GIoUCenterHead",
    "GTEReIDHead",
    "IdentityLoss",
    "RelationTrack",
    "TimmTrunk",
    "TopDownNeck",
    "UncertaintyWeighting",
]
