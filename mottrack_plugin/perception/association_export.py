"""Writing the association network and the mending network as the ONNX files that run without torch."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import torch
from torch import nn

from ..offline import interface as mending
from ..tracking.learned import interface as association
from .onnx_tracing import trace, write_graph

# The counts differ, so that the exporter takes none for another.
_EXAMPLE_COUNTS = {"M": 3, "N": 5, "P": 7, "B": 11}


def export_association(network: nn.Module, out: Path) -> None:
    widths = dict(
        tracks=("M", association.TRACK_FEATURES),
        detections=("N", association.DETECTION_FEATURES),
        pairs=("P", association.PAIR_FEATURES),
        appearance=("P", association.APPEARANCE_FEATURES),
    )
    _export(network, widths, association.Decisions._fields, {"association_layout": association.LAYOUT}, out)


def export_mending(network: nn.Module, out: Path) -> None:
    widths = dict(
        tracks=("M", mending.PIECE_FEATURES),
        detections=("N", mending.PIECE_FEATURES),
        pairs=("P", mending.LINK_FEATURES),
        appearance=("P", mending.APPEARANCE_FEATURES),
        boxes=("B", mending.BOX_FEATURES),
    )
    _export(network, widths, mending.Decisions._fields, {"mending_layout": mending.LAYOUT}, out)


def _export(
    network: nn.Module,
    widths: dict[str, tuple[str, int]],
    outputs: Sequence[str],
    facts: dict[str, int],
    out: Path,
) -> None:
    """``widths`` gives each input of features what it has a row for, and its number of columns."""
    example = {name: torch.zeros(_EXAMPLE_COUNTS[rows], width) for name, (rows, width) in widths.items()}
    pairs = torch.arange(_EXAMPLE_COUNTS["P"])
    example |= {"rows": pairs % _EXAMPLE_COUNTS["M"], "columns": pairs % _EXAMPLE_COUNTS["N"]}
    counts = {name: torch.export.Dim(name) for name in _EXAMPLE_COUNTS}
    shapes = tuple({0: counts[rows]} for rows in [*(each[0] for each in widths.values()), "P", "P"])
    write_graph(trace(deepcopy(network).cpu(), example, shapes, outputs), facts, out)
