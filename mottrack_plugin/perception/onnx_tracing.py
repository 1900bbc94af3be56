"""Tracing a torch module into an ONNX graph."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ..formats.atomic import replacing

_OPSET = 19


def trace(
    module: nn.Module, example: dict[str, Tensor], dynamic_shapes: Any, outputs: Sequence[str]
) -> onnx.ModelProto:
    # The exporter reports on its own internals.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            input_names=list(example),
            output_names=outputs,
            dynamic_shapes=dynamic_shapes,
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _forget_origins(model)
    return model


def write_graph(model: onnx.ModelProto, facts: Mapping[str, object], out: Path) -> None:
    """``facts`` become its metadata."""
    onnx.helper.set_model_props(model, {name: str(value) for name, value in facts.items()})
    with replacing(out) as partial:
        partial.write_bytes(model.SerializeToString())


def _forget_origins(message: Any) -> None:
    """The exporter notes each node's stack trace, with the paths of the machine that it ran on."""
    for field, value in message.ListFields():
        if field.name in ("metadata_props", "doc_string"):
            message.ClearField(field.name)
        elif field.message_type is not None:
            for child in [value] if hasattr(value, "ListFields") else value:
                _forget_origins(child)
