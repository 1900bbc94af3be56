"""Imports mmdet without its notices about optional packages that we never use, and about its own code."""

import warnings
from contextlib import redirect_stdout
from io import StringIO

warnings.filterwarnings("ignore", "faster_coco_eval is not installed")
warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming", module="torch.functional")
with redirect_stdout(StringIO()):
    import mmdet.datasets  # noqa: F401
