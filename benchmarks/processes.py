"""Measuring a program in a process of its own, since imports are paid once and a peak is never lowered."""

import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

# Runs `mottrack` with the process's arguments.
COMMAND = """
from mottrack_plugin.cli import main
try:
    assert not main()
except SystemExit as stop:
    assert not stop.code
"""
# Linux's own figure for the peak, since getrusage would report the parent's too.
_REPORT = "\nimport time; print(f'Done at: {time.time()}', open('/proc/self/status').read())"


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def measure_process(code: str, *arguments: object, python: str | Path = sys.executable) -> Cost:
    """From the start of the process to the end of ``code``, which finds the arguments in ``sys.argv``."""
    command, started = [str(python), "-c", code + _REPORT, *map(str, arguments)], time.time()
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    done, peak = map(float, re.findall(r"(?:Done at|VmHWM):\s*([\d.]+)", printed))
    return Cost(done - started, peak / 1024)
