"""Which number format a device computes in."""

import torch

from ..errors import require_choice

PRECISIONS = ("auto", "fp32", "bf16", "fp16")


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so only hardware support counts."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def computing_in(precision: str, device: torch.device) -> torch.autocast:
    """The autocast context for ``precision``. ``auto`` is a half precision that is native, else fp32."""
    require_choice("precision", precision, PRECISIONS)
    if precision == "auto":
        precision = "bf16" if has_native_bf16(device) else "fp16" if device.type == "cuda" else "fp32"
    dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(precision)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)
