"""Life-cycle rules: which detection starts a track, and which track is confirmed, reported or ended."""

from .base import Rule
from .birth import BirthRule, ConfirmationRule, EvidenceRule
from .cadence import CadenceRule
from .ending import DuplicateRule, TimeoutRule
from .extension import CoastingRule, VerifiedExtensionRule
from .recovery import ExitRule, LoneMatchRule

__all__ = [
    "BirthRule",
    "CadenceRule",
    "CoastingRule",
    "ConfirmationRule",
    "DuplicateRule",
    "EvidenceRule",
    "ExitRule",
    "LoneMatchRule",
    "Rule",
    "TimeoutRule",
    "VerifiedExtensionRule",
]
