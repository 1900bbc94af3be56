"""Training the learned tracker on its own runs over labelled boxes."""

from .loop import OnPolicyLoop
from .result_hook import AssociationResultHook

__all__ = ["AssociationResultHook", "OnPolicyLoop"]
