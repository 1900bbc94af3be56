"""Imports mmdet without its notices about optional packages that we never use."""

import warnings
from contextlib import redirect_stdout
from io import StringIO

warnings.filterwarnings("ignore", "faster_coco_eval is not installed")
with redirect_stdout(StringIO()):
    import mmdet.datasets  # noqa: F401
