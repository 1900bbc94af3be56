"""Reading and writing checkpoints without running code from them."""

import hashlib
import io
import logging
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine.logging import print_log
from torch import Tensor, nn

from ..errors import InputError
from ..formats.atomic import replacing

FORMAT_VERSION = 1
_FORMAT_KEY = "mottrack_format"
_TRAINING_ONLY = ("loss_weighting.", "loss_identity.", "num_batches_tracked", "data_preprocessor.")
# What mmengine's own Runner pickles beside the tensors, for its log history.
_LOG_HISTORY_NAMES = (
    "mmengine.logging.history_buffer.HistoryBuffer",
    "builtins.getattr",
    "numpy.ndarray",
    "numpy.dtype",
    *(f"numpy.{core}.multiarray.{name}" for core in ("core", "_core") for name in ("_reconstruct", "scalar")),
)


class _Skipped:
    """Takes the place of a pickled object, so that nothing it names is called."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def read_checkpoint(path: Path) -> dict[str, Any]:
    """The file's content, on the CPU, with the weights under ``state_dict``."""
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    try:
        with torch.serialization.safe_globals([(_Skipped, name) for name in _LOG_HISTORY_NAMES]):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except (
        pickle.UnpicklingError,
        zipfile.BadZipFile,
        RuntimeError,
        EOFError,
        LookupError,
        OSError,
    ) as error:
        raise InputError(
            f"{path}: not a checkpoint of tensors and plain values. It is damaged, or holds Python "
            "objects, which are never loaded because they could run code"
        ) from error
    checkpoint = content if isinstance(content, dict) and "state_dict" in content else {"state_dict": content}
    weights = checkpoint["state_dict"]
    if not isinstance(weights, Mapping) or not all(isinstance(value, Tensor) for value in weights.values()):
        raise InputError(f"{path}: holds no state_dict of tensors")
    checkpoint["state_dict"] = {str(key).removeprefix("module."): value for key, value in weights.items()}
    meta = checkpoint.get("meta") or {}
    if meta.get(_FORMAT_KEY, FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{path}: has format {meta[_FORMAT_KEY]!r}, and this release reads format {FORMAT_VERSION}; "
            "upgrade mottrack-plugin"
        )
    # mmengine's Runner.resume would execute this text.
    meta.pop("config", None)
    drop_log_history(checkpoint)
    return checkpoint


def drop_log_history(checkpoint: dict[str, Any]) -> None:
    """Leave tensors and plain values only. The history stays in the log files."""
    if "message_hub" in checkpoint:
        info = {
            key: value for key, value in checkpoint["message_hub"]["runtime_info"].items() if key != "eta"
        }
        checkpoint["message_hub"] = {
            "log_scalars": {},
            "runtime_info": info,
            "resumed_keys": dict.fromkeys(info, True),
        }


def mark_format(checkpoint: dict[str, Any]) -> None:
    checkpoint.setdefault("meta", {})[_FORMAT_KEY] = FORMAT_VERSION


def write_checkpoint(checkpoint: dict[str, Any], path: Path) -> None:
    mark_format(checkpoint)
    # torch's own writer would hide a full disk behind an internal error.
    torch.save(checkpoint, buffer := io.BytesIO())
    with replacing(path) as partial:
        partial.write_bytes(buffer.getbuffer())


def load_weights(model: nn.Module, weights: dict[str, Tensor], path: Path, allow_partial: bool) -> None:
    """Load ``weights`` that came from ``path``.

    Inference needs all the model's weights and refuses others. With ``allow_partial``, for
    fine-tuning, some suffice and the rest are logged.
    """
    own = model.state_dict()
    usable = {key: value for key, value in weights.items() if key in own and _fits(key, value, own[key])}
    missing, unused = _needed(own.keys() - usable.keys()), _needed(weights.keys() - usable.keys())
    if not _needed(set(usable)):
        is_fairmot = "hm.0.weight" in weights
        advice = (
            "run `mottrack convert-fairmot` on it first" if is_fairmot else "it belongs to another config"
        )
        raise InputError(f"{path}: none of its weights fit this model; {advice}")
    if missing or unused:
        report = (
            f"{path}: lacks {_summary(missing)} of this model, and has {_summary(unused)} that do not fit"
        )
        if not allow_partial:
            raise InputError(f"{report}; use the config that it was trained with")
        print_log(f"{report}. What it lacks starts afresh.", logger="current", level=logging.WARNING)
    model.load_state_dict(usable, strict=False)


def _fits(key: str, stored: Tensor, own: Tensor) -> bool:
    """The layers over identities and over classes take their number of outputs from the checkpoint."""
    start = int("loss_identity." in key or "heatmap.output." in key)
    return stored.shape[start:] == own.shape[start:]


def inference_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights that tracking needs, in fp16."""
    halved = _halved(weights)
    if overflowing := [key for key, value in halved.items() if not value.isfinite().all()]:
        raise InputError(f"{_summary(overflowing)} cannot be stored in fp16")
    return halved


def fingerprint(model: nn.Module) -> str:
    """A hash of the model's weights, the same for a training checkpoint and its published copy."""
    digest = hashlib.sha256()
    for value in _halved(model.state_dict()).values():
        digest.update(value.cpu().numpy().tobytes())
    return digest.hexdigest()


def _halved(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    needed = {key: weights[key] for key in _needed(set(weights))}
    return {
        key: (value.half() if value.is_floating_point() else value).contiguous()
        for key, value in needed.items()
    }


def _needed(keys: set[str]) -> list[str]:
    return sorted(key for key in keys if not any(part in key for part in _TRAINING_ONLY))


def _summary(keys: list[str]) -> str:
    examples = ", ".join(keys[:2]) + (", ..." if len(keys) > 2 else "")
    return f"{len(keys)} tensors ({examples})" if keys else "no tensors"
