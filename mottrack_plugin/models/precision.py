"""Which number format a device computes in."""

import torch

from ..errors import require_choice

PRECISIONS = ("auto", "fp32", "bf16")


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so only hardware support counts."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def computing_in(precision: str, device: torch.device) -> torch.autocast:
    """The autocast context for ``precision``; ``auto`` is bf16 where that is native, else fp32."""
    require_choice("precision", precision, PRECISIONS)
    use_bf16 = precision == "bf16" or (precision == "auto" and has_native_bf16(device))
    return torch.autocast(device.type, torch.bfloat16 if use_bf16 else None, enabled=use_bf16)
