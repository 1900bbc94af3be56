"""Opening a model in ONNX Runtime."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_ERRORS_ONLY = 3
# Decoding runs on the same cores. So an idle thread spins only briefly, and not at all between two frames,
# and the work is handed out in pieces, so that no thread waits long for one that has lost its core.
_SHARING_CORES = {"intra_op.spin_duration_us": "500", "force_spinning_stop": "1", "dynamic_block_base": "4"}


def open_session(
    model: bytes | Path, threads: int, has_fixed_shapes: bool = True
) -> tuple["InferenceSession", dict[str, str]]:
    """A session on the CPU, and the model's metadata."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, _ERRORS_ONLY
    # Plans for memory are made for each new shape of the inputs, and a tracker's differ in each frame.
    options.enable_mem_pattern = has_fixed_shapes
    for key, value in _SHARING_CORES.items():
        options.add_session_config_entry(f"session.{key}", value)
    if isinstance(model, Path) and not model.is_file():
        raise InputError(f"{model}: no such checkpoint")
    content = model.read_bytes() if isinstance(model, Path) else model
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base.
        name = model if isinstance(model, Path) else "the converted model"
        raise InputError(f"{name}: not a usable ONNX model ({str(error).splitlines()[0]})") from error
    return session, session.get_modelmeta().custom_metadata_map
