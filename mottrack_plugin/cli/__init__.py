"""The ``mottrack`` command. Each command's module imports torch only when it runs."""

import argparse
import logging
import sys
from collections.abc import Sequence

from ..errors import InputError
from . import convert_fairmot, demo, evaluate, test, track, train

_COMMANDS = {
    "demo": demo,
    "track": track,
    "eval": evaluate,
    "train": train,
    "test": test,
    "convert-fairmot": convert_fairmot,
}
_BAD_INPUT, _INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="mottrack", description="Multi-object tracking for MMDetection.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    args = parser.parse_args(argv)

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("warning: %(message)s"))
    logger = logging.getLogger("mottrack_plugin")
    logger.addHandler(handler)
    try:
        _COMMANDS[args.command].run(args)
    except (InputError, OSError) as error:
        # A data loader's worker prefixes its own traceback.
        message = str(error).rpartition("InputError: ")[2].strip()
        print(f"mottrack {args.command}: error: {message}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        logger.removeHandler(handler)
    return 0
