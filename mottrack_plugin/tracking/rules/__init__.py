"""Life-cycle rules: which detection starts a track, and which track is confirmed, reported or ended."""

from .base import Rule
from .birth import BirthRule, ConfirmationRule, EvidenceRule
from .ending import DuplicateRule, TimeoutRule
from .extension import CoastingRule, VerifiedExtensionRule

__all__ = [
    "BirthRule",
    "CoastingRule",
    "ConfirmationRule",
    "DuplicateRule",
    "EvidenceRule",
    "Rule",
    "TimeoutRule",
    "VerifiedExtensionRule",
]
