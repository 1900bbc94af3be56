"""Ending on SIGTERM, or when the terminal closes, as tidily as on Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


class Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


@contextmanager
def interrupting_on_termination() -> Iterator[None]:
    """A signal that is ignored, as under nohup, or that the caller handles is left as it is."""
    with ExitStack() as stack:
        for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, _interrupt))
        yield


def _interrupt(number: int, _: object) -> None:
    # `timeout` and job schedulers signal twice; the second must not cut short the closing of files.
    if not isinstance(sys.exception(), KeyboardInterrupt):
        raise Terminated(number)
