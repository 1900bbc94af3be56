"""The same as ``mottrack test``."""

import sys

from mottrack_plugin.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
