"""Imports mmdet's datasets without their printed notice about an optional package that we never use."""

from contextlib import redirect_stdout
from io import StringIO

with redirect_stdout(StringIO()):
    import mmdet.datasets  # noqa: F401
