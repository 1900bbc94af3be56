"""Networks and losses, registered in mmdet's ``MODELS``."""

from .. import quiet_mmdet  # noqa: F401
from .association.mending import LearnedMending, MendingNetwork
from .association.model import LearnedAssociation
from .association.network import AssociationNetwork
from .backbones.timm_backbone import TimmTrunk
from .heads.center_head import CenterPointHead
from .heads.giou_center_head import GIoUCenterHead
from .heads.reid_head import GTEReIDHead
from .losses.center_focal import CenterFocalLoss
from .losses.identity import IdentityLoss
from .losses.pair_focal import FocalPairLoss
from .losses.uncertainty import UncertaintyWeighting
from .mot.bilinear_lstm_track import BilinearLSTMTrack
from .mot.relationtrack import RelationTrack
from .necks.dla_up import DLAUpNeck
from .necks.gcd import GCDNeck
from .necks.top_down import TopDownNeck
from .scorers.baselines import PlainLSTMMemory, RunningAverageMemory
from .scorers.bilinear_lstm import BilinearLSTM
from .scorers.classifier import JointClassifier
from .scorers.corrector import BoxCorrector
from .scorers.encoders import CropEncoder
from .scorers.motion_lstm import MotionLSTM
from .scorers.pair_scorer import PairScorer
from .scorers.pooling import MultiTrackPooling

__all__ = [
    "AssociationNetwork",
    "BilinearLSTM",
    "BilinearLSTMTrack",
    "BoxCorrector",
    "CenterFocalLoss",
    "CenterPointHead",
    "CropEncoder",
    "DLAUpNeck",
    "FocalPairLoss",
    "GCDNeck",
    "GIoUCenterHead",
    "GTEReIDHead",
    "IdentityLoss",
    "JointClassifier",
    "LearnedAssociation",
    "LearnedMending",
    "MendingNetwork",
    "MotionLSTM",
    "MultiTrackPooling",
    "PairScorer",
    "PlainLSTMMemory",
    "RelationTrack",
    "RunningAverageMemory",
    "TimmTrunk",
    "TopDownNeck",
    "UncertaintyWeighting",
]
