"""Offers a stand-in for ``mmcv._ext`` where mmcv has no compiled ops.

A .pth file imports this module when Python starts, because mmdet's own scripts import mmcv's ops
before they read a config's ``custom_imports``. So it stays outside the package and imports
nothing until it is asked. It is the last finder in line: a compiled mmcv always wins.
"""

import sys


class StandInFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        if name != "mmcv._ext":
            return None
        from importlib.util import find_spec, spec_from_file_location
        from pathlib import Path

        package = find_spec("mottrack_plugin")
        if package is None or package.origin is None:
            return None
        return spec_from_file_location(name, Path(package.origin).with_name("mmcv_ops.py"))


sys.meta_path.append(StandInFinder)  # type: ignore[arg-type]
