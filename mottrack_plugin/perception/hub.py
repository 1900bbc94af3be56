"""Models of ``transformers``, from a folder or the Hugging Face Hub. Their own code is never run."""

import re
from pathlib import Path
from typing import Any

from ..errors import InputError

HUB_PREFIX = "hf:"


def hub_name(model: object) -> str | None:
    """What follows ``hf:``. A folder's path is made absolute, so that a pickled tracker finds it again."""
    if not str(model).startswith(HUB_PREFIX):
        return None
    name = str(model).removeprefix(HUB_PREFIX).removeprefix("//")
    return str(folder.absolute()) if name and (folder := Path(name).expanduser()).is_dir() else name


def load(kind: str, name: str, **options: Any) -> Any:
    """``kind`` is one of transformers' Auto classes."""
    try:
        import transformers
    except ImportError as error:
        raise InputError(
            f'{name} needs transformers. In a clone of mottrack-plugin, run pip install ".[hub]"; '
            "or run pip install transformers"
        ) from error
    if not Path(name).is_dir() and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise InputError(
            f"{HUB_PREFIX}{name}: is neither a folder nor a name such as facebook/detr-resnet-50"
        )
    # Its table of unused weights alarms users, and `load_model` checks those that matter.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **options)
    except (
        Exception
    ) as error:  # transformers, the hub's client and safetensors each have errors of their own.
        raise InputError(f"{name}: {_cause(name, error)}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def load_model(kind: str, name: str, may_lack: tuple[str, ...] = ()) -> Any:
    """transformers would fill in missing weights at random, and only warn."""
    import torch

    model, report = load(kind, name, output_loading_info=True, dtype=torch.float32)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(may_lack)):
        raise InputError(
            f"{name}: lacks weights such as {missing[0]}, so it was not trained as a {type(model).__name__}"
        )
    return model.eval()


def _cause(name: str, error: Exception) -> str:
    text = str(error).strip()
    if "trust_remote_code" in text:
        return (
            "it needs Python code of its own, which is never run. Choose a model that transformers itself has"
        )
    if "Unrecognized configuration class" in text:
        return "it is no object detector, or one that needs a text prompt, which is not supported"
    summary = text.splitlines()[0] if text else type(error).__name__
    if Path(name).is_dir() or not isinstance(error, OSError):
        return f"cannot be loaded ({summary})"
    return (
        f"is no folder, and cannot be fetched from the Hugging Face Hub ({summary}). Check the name. Without "
        f"a network, run `hf download {name} --local-dir FOLDER` elsewhere, and give {HUB_PREFIX}FOLDER"
    )
