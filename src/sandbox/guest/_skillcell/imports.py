"""Finds out which packages the script went without, even if it swallowed the error."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType

from . import host

_LIBRARIES = ("/lib/", "/venv/", "/packages/", "<frozen ")
_IMPORTLIB = ("<frozen importlib", f"{os.path.dirname(os.__file__)}/importlib/")
# Pyodide's bridge to JavaScript, which no package can supply.
_BRIDGE = ("js", "pyodide", "pyodide_js", "_pyodide", "_pyodide_core")
# Holds a small IPython, which the script's own code gets where there is no real one. A library's import still fails.
_STAND_INS = f"{os.path.dirname(__file__)}/display/stand_in"

# What the script's own code imported, with the last package that could not be found on the way.
_misses: dict[str, str] = {}


def is_own_code(filename: str) -> bool:
    return not filename.startswith(_LIBRARIES) and "/site-packages/" not in filename


def _is_text(filename: str) -> bool:
    """Code that has no file: `<string>`, or a name such as `<template>` that was given to `compile`."""
    return filename.startswith("<") and not filename.startswith(("<code>", "<cell ", "<frozen "))


class Witness:
    """The last of the finders, so it is asked only for what no other could find."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, _target: object = None) -> ModuleSpec | None:
        # `from package import name` also looks for a module of that name, so only a compiled one counts.
        if path is not None and not any(_has_compiled(folder, name.rpartition(".")[2]) for folder in path):
            return None
        wanted: str | None = name
        frame: FrameType | None = sys._getframe(1)
        # Text that was given to `exec` belongs to whoever gave it.
        while frame and (_is_text(frame.f_code.co_filename) or not is_own_code(frame.f_code.co_filename)):
            if not frame.f_code.co_filename.startswith(_IMPORTLIB) and not _is_text(frame.f_code.co_filename):
                # A library's own optional import is its own affair, unless importing the library then fails.
                wanted = None
            elif frame.f_code.co_name == "_find_and_load":
                wanted = frame.f_locals["name"]
            frame = frame.f_back
        if name == "IPython" and wanted and wanted.partition(".")[0] == name:
            return PathFinder.find_spec(name, [_STAND_INS])
        if frame and wanted:
            _misses[wanted] = name.partition(".")[0]
        return None


def _has_compiled(folder: str, name: str) -> bool:
    files = os.listdir(folder) if os.path.isdir(folder) else ()
    return any(file.startswith(f"{name}.") and file.endswith((".so", ".pyd")) for file in files)


def is_in_skill(name: str) -> bool:
    """Whether the name is something at the top of the skill, which the import got wrong."""
    origin = getattr(sys.modules.get(name), "__file__", None)
    if origin and is_own_code(origin):
        return True
    skills = os.listdir("/skills") if os.path.isdir("/skills") else ()
    return any(os.path.isdir(f"/skills/{one}/{name}") or os.path.isfile(f"/skills/{one}/{name}.py") for one in skills)


def missing() -> list[str]:
    """An import that worked in the end, perhaps after a change to `sys.path`, missed nothing."""
    names = dict.fromkeys(name for wanted, name in _misses.items() if wanted not in sys.modules)
    return [name for name in names if not (name in sys.stdlib_module_names or name in _BRIDGE or is_in_skill(name))]


def add_missing(name: str) -> None:
    _misses[f"{name} "] = name


def forget_misses() -> None:
    _misses.clear()


def report() -> None:
    if _misses and (names := missing()):
        host.request("missing", *(name[:200] for name in names[:50]))
