"""A checkpoint as an int8 detector: the one that ships with it, one from the cache, or one converted now."""

import hashlib
import json
import logging
from importlib.metadata import version
from pathlib import Path

from mmengine.config import Config

from ..config_files import network_of, shipped_conversion, weights_file
from ..devices import cpu_threads
from ..errors import InputError
from .onnx_detector import OnnxDetector
from .onnx_sessions import open_session

logger = logging.getLogger(__name__)


def shipped_detector(cfg: Config, checkpoint: str | Path | None) -> OnnxDetector | None:
    """``None`` unless these weights ship in int8 too, and the config leaves their model as it was."""
    path = weights_file(cfg, checkpoint)
    if (export := shipped_conversion(path)) is None:
        return None
    session, facts = open_session(export, cpu_threads())
    return OnnxDetector(cfg, session, facts) if facts["origin"] == origin_of(cfg, path) else None


def converted_detector(cfg: Config, checkpoint: str | Path | None) -> OnnxDetector:
    from .conversion_cache import cached

    path = weights_file(cfg, checkpoint)
    origin = origin_of(cfg, path)

    def convert() -> bytes:
        from .onnx_export import to_onnx

        logger.warning("converting %s to int8, which takes about a minute; the result is cached", path.name)
        content = to_onnx(cfg, path, "int8").SerializeToString()
        if origin_of(cfg, path) != origin:
            raise InputError(f"{path}: changed while it was being converted")
        return content

    # The package's own version stays the same between two releases, so its code stands for it.
    code = [
        each.read_bytes()
        for name in ("models", "perception")
        for each in sorted((Path(__file__).parents[1] / name).rglob("*.py"))
    ]
    content = cached([origin.encode(), version("onnxruntime").encode(), *code], convert)
    return OnnxDetector(cfg, *open_session(content, cpu_threads()))


def origin_of(cfg: Config, checkpoint: Path) -> str:
    """A hash of the weights and of every setting that a conversion builds in. It takes any image size."""
    settings = json.dumps(network_of(cfg), sort_keys=True, default=str)
    return hashlib.sha256(settings.encode() + checkpoint.read_bytes()).hexdigest()
