"""Imports mmdet without its notices about optional packages that we never use, and about its own code."""

import gc
import warnings
from contextlib import redirect_stdout
from io import StringIO

warnings.filterwarnings("ignore", "faster_coco_eval is not installed")
warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming", module="torch.functional")
# A quarter of this import's time would go into searching the new modules for garbage.
_collects = gc.isenabled()
gc.disable()
try:
    with redirect_stdout(StringIO()):
        import mmdet.datasets
        import mmdet.models  # noqa: F401
finally:
    if _collects:
        gc.enable()
