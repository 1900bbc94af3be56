"""The same as ``mottrack train``."""

import sys

from mottrack_plugin.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
