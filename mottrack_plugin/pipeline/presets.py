"""The tracker types, as configs of one class.

A type names its parts, and the settings that several of them share or that differ from a part's own
default. ``Pipeline`` says how a config is read.
"""

from typing import Any

Settings = dict[str, Any]

_MOTION: Settings = dict(
    filter="DetectionFilter",
    camera="OpticalFlowCamera",
    scorers=None,
    motion="AdaptiveMotion",
    candidates="ReachGate",
    cues=["PriorCue", "OverlapCue", "MotionCue", "AppearanceCue", "ClassCue"],
    assigner="OptimalAssigner",
    rules=[
        "BirthRule",
        "ConfirmationRule",
        "EvidenceRule",
        "TimeoutRule",
        "DuplicateRule",
        "CoastingRule",
        "CadenceRule",
        "LoneMatchRule",
        "ExitRule",
    ],
    reporter="BoxReporter",
    strong_score=0.7,
    birth_score=0.52,
    birth_iou=0.5,
    confirm_seconds=0.1,
    max_lost_seconds=3.0,
    duplicate_iou=1.0,
    detection_share=0.6,
    appearance_weight=0.0,
    return_seconds=0.5,
    hidden_weight=0.25,
    max_score_stretch=1.6,
)

# Embeddings are a bonus of the detector's own pass, and no reason to run it for other boxes.
_FUSION: Settings = _MOTION | dict(scorers="PairScorers", always_embed=False, appearance_weight=1.3)

_LEARNED: Settings = dict(
    filter="DetectionFilter",
    camera="OpticalFlowCamera",
    scorers="PairScorers",
    network="AssociationWeights",
    motion="TrailMotion",
    candidates="ShortlistGate",
    cues=["LearnedCue", "ClassCue"],
    assigner="OptimalAssigner",
    rules=[
        "LearnedRule",
        "BirthRule",
        "ConfirmationRule",
        # The network is too sure of a new detector's weak boxes.
        "EvidenceRule",
        "TimeoutRule",
        "CadenceRule",
        "LoneMatchRule",
        "ExitRule",
    ],
    reporter="LearnedReporter",
    always_embed=False,
    strong_score=0.7,
    birth_score=0.5,
    confirm_hits=1,
    fair_score=0.6,
    class_penalty=0.0,
    max_lost_seconds=4.0,
    hidden_weight=0.5,
    lone_clearance=4.0,
    max_score_stretch=1.6,
)

_CASCADE: Settings = dict(
    filter="DetectionFilter",
    camera="OpticalFlowCamera",
    scorers=None,
    motion="ConstantVelocityMotion",
    candidates="OpenGate",
    cues=["CascadeCostCue"],
    assigner="CascadeAssigner",
    rules=["BirthRule", "ConfirmationRule", "TimeoutRule", "DuplicateRule"],
    reporter="BoxReporter",
    compensate_camera=False,
    min_score=0.4,
    strong_score=0.4,
    birth_score=0.4,
)

_BILINEAR_LSTM: Settings = dict(
    filter="DetectionFilter",
    camera="OpticalFlowCamera",
    scorers="PairScorers",
    motion="ConstantVelocityMotion",
    candidates="LastBoxGate",
    # The scorer learns from true boxes and trusts the appearance of real ones too much, hence the overlap.
    cues=["ScorerCue", "OverlapCue", "PrecedenceCue"],
    assigner="OptimalAssigner",
    rules=["BirthRule", "ConfirmationRule", "TimeoutRule", "DuplicateRule", "VerifiedExtensionRule"],
    reporter="BoxReporter",
    compensate_camera=False,
    kalman="width",
    strong_score=0.6,
    birth_score=0.7,
    overlap_weight=4.0,
    neutral_iou=0.3,
)

PRESETS: dict[str, Settings] = {
    "MotionTracker": _MOTION,
    "FusionTracker": _FUSION,
    "LearnedTracker": _LEARNED,
    "CascadeTracker": _CASCADE,
    "BilinearLSTMTracker": _BILINEAR_LSTM,
}

# Whoever sets one of these knows the detector's scale, so by default its scores are then not stretched.
SCORE_LIMITS = ("min_score", "birth_score", "strong_score", "score_range")

# The short way to choose an assigner, as ``assignment="mht"``.
ASSIGNMENTS = {"hungarian": "OptimalAssigner", "greedy": "GreedyAssigner", "mht": "MHTAssigner"}
