"""Keeps a script from importing what a request brought, even if it puts `.` on `sys.path`.

Here the script is trusted and the request is not, so it is enough that no request can undo this.
"""

import io
import os
import sys
from typing import Any

_io: Any = __import__("_io")
_open_code = _io.open_code
sealed = False


def _is_writable(path: str) -> bool:
    """Or on the way to somewhere that is, as `/` would offer `work` as a package."""
    return os.path.realpath(path).split("/")[1] in ("", "work", "tmp", "dev")


class _NoModules:
    def find_spec(self, *_args: object) -> None:
        return None


def _finder(path: str) -> _NoModules:
    if _is_writable(path):
        return _NoModules()
    raise ImportError


def open_code(path: str) -> Any:
    """What `importlib` and `runpy` read a file with, when they are given its path."""
    if _is_writable(path):
        raise ImportError(f"Under the host's policy this script cannot load code from {path}", path=path)
    return _open_code(path)


def seal() -> None:
    global sealed
    sealed = True
    sys.path_hooks.insert(0, _finder)
    _io.open_code = io.open_code = open_code
