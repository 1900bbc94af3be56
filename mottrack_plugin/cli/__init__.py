"""The ``mottrack`` command. Each command's module imports torch only when it runs."""

import argparse
import atexit
import gc
import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NoReturn

from tqdm import tqdm

from ..errors import InputError
from ..formats.addresses import hide_passwords
from . import (
    check_device,
    config,
    convert_fairmot,
    demo,
    evaluate,
    export,
    inspect_data,
    mend,
    report,
    submit,
    test,
    track,
    train,
    tune,
)
from .signals import Terminated, interrupting_on_termination

_COMMANDS = {
    "demo": demo,
    "track": track,
    "mend": mend,
    "eval": evaluate,
    "report": report,
    "tune": tune,
    "inspect": inspect_data,
    "train": train,
    "test": test,
    "config": config,
    "submit": submit,
    "export": export,
    "check-device": check_device,
    "convert-fairmot": convert_fairmot,
}
# A shell reports a signal as 128 plus its number.
_BAD_INPUT, _SIGNALLED = 2, 128


class _WarningHandler(logging.Handler):
    """Gives each warning a line of its own, also while a progress bar is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(f"{record.levelname.lower()}: {hide_passwords(record.getMessage())}", file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hide_passwords(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mottrack", description="Multi-object tracking for MMDetection.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    # Python would search all of torch's objects for garbage as it exits, which takes over a second.
    atexit.register(gc.freeze)
    handler = _WarningHandler()
    logger = logging.getLogger("mottrack_plugin")
    logger.addHandler(handler)
    try:
        # A rank that waits for the others runs no Python, so a handler would keep SIGTERM from ending it.
        with nullcontext() if args.command in ("train", "test") else interrupting_on_termination():
            _COMMANDS[args.command].run(args)
    except (InputError, OSError) as error:
        # A data loader's worker prefixes its own traceback.
        message = str(error).rpartition("InputError: ")[2].strip()
        print(f"mottrack {args.command}: error: {hide_passwords(message)}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt as stop:
        return _SIGNALLED + (stop.number if isinstance(stop, Terminated) else signal.SIGINT.value)
    finally:
        logger.removeHandler(handler)
    return 0
