"""Devices, and the number format that each computes in."""

import torch

from ..devices import default_device
from ..errors import InputError, require_choice

PRECISIONS = ("auto", "fp32", "bf16", "fp16")


def usable_device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or default_device()).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name!r} is not available: {str(error).splitlines()[0]}") from error


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so only hardware support counts."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # torch has no public way to ask. If this one goes, the CPU falls back on fp32, and a test fails.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def native_precisions(device: torch.device) -> list[str]:
    """The best for inference comes last."""
    return ["fp32", *["fp16"] * (device.type == "cuda"), *["bf16"] * has_native_bf16(device)]


def computing_in(precision: str, device: torch.device) -> torch.autocast:
    """The autocast context for ``precision``. ``auto`` is a half precision that is native, else fp32."""
    require_choice("precision", precision, PRECISIONS)
    if precision == "auto":
        precision = native_precisions(device)[-1]
    dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(precision)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)
