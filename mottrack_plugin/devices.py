"""Where networks run by default. torch takes seconds to import, so it is asked only if that can matter."""

import os
import sys
from pathlib import Path

# What the drivers of NVIDIA, of AMD and of Windows' Linux subsystem put into /dev.
_GPU_NODES = ("nvidia*", "nvhost*", "kfd", "dxg")


def default_device() -> str:
    """A CUDA GPU if there is one. Apple's GPU must be asked for, since our code has never run on it."""
    may_have_gpu = sys.platform == "win32" or any(any(Path("/dev").glob(each)) for each in _GPU_NODES)
    if not may_have_gpu and "torch" not in sys.modules:
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def is_cpu(device: str | None) -> bool:
    return str(device or default_device()).partition(":")[0] == "cpu"


def cpu_threads() -> int:
    """As many as torch takes, or else as this process may use."""
    if "torch" in sys.modules:
        return sys.modules["torch"].get_num_threads()
    import cv2

    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return int(wanted) if wanted.isdecimal() else cv2.getNumberOfCPUs()
