"""Writing an association network as the ONNX file that ``LearnedTracker`` runs."""

from copy import deepcopy
from pathlib import Path

import onnx
import torch

from ..formats.atomic import replacing
from ..models import AssociationNetwork
from ..tracking.learned.interface import (
    APPEARANCE_FEATURES,
    DETECTION_FEATURES,
    LAYOUT,
    PAIR_FEATURES,
    TRACK_FEATURES,
    Decisions,
    Inputs,
)
from .onnx_tracing import trace


def export_association(network: AssociationNetwork, out: Path) -> None:
    # The counts differ, so that the exporter takes none for another.
    features = (
        torch.zeros(3, TRACK_FEATURES),
        torch.zeros(5, DETECTION_FEATURES),
        torch.zeros(7, PAIR_FEATURES),
        torch.zeros(7, APPEARANCE_FEATURES),
    )
    example = Inputs(*features, torch.arange(7) % 3, torch.arange(7) % 5)
    tracks, detections, pairs = ({0: torch.export.Dim(name)} for name in ("M", "N", "P"))
    shapes = (tracks, detections, pairs, pairs, pairs, pairs)
    model = trace(deepcopy(network).cpu(), example._asdict(), shapes, Decisions._fields)
    onnx.helper.set_model_props(model, {"association_layout": str(LAYOUT)})
    with replacing(out) as partial:
        partial.write_bytes(model.SerializeToString())
