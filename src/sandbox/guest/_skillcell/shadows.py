"""Lets a script's own modules hide the stdlib's as they would natively, though many of those are loaded already."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, SupportsIndex

from . import host

STANDARD = sys.stdlib_module_names | {"skillcell"}
# In place of a name, for a run that has been started again to make way.
ALL = "*"
_STDLIB = os.path.dirname(os.__file__)
_OURS = ("_skillcell", "importlib", "encodings")

# Modules that are loaded before a script's first line, and would not be natively.
_preloaded: set[str] = set()
# The folders on the path that have been allowed for.
known: set[object] = set()


def note_preloaded(names: Iterable[str]) -> None:
    _preloaded.update(name for name in names if name.partition(".")[0] not in _OURS)


def _hides(files: Iterable[str]) -> bool:
    names = {name.removesuffix(".py") for name in files}
    return ALL in names or not _preloaded.isdisjoint(names.difference(sys.builtin_module_names))


def make_way_for(files: list[str]) -> bool:
    """Call it before the script's first line. Return whether any of the files has a name of the stdlib's."""
    if _hides(files):
        while _preloaded:
            sys.modules.pop(_preloaded.pop(), None)
    return any(name == ALL or name.removesuffix(".py") in STANDARD for name in files)


def put_ahead(at: int, folders: list[str]) -> None:
    """Add to the path, before the script's first line."""
    make_way_for([name for folder in folders for name in _files_in(folder)])
    known.update(folders)
    sys.path[at:at] = folders


def _files_in(folder: str) -> list[str]:
    with suppress(OSError, ValueError):
        return os.listdir(folder or ".")
    return []


class SearchPath(list[Any]):
    """`sys.path`. Once the script is under way, only starting it again can undo what was preloaded."""

    def insert(self, index: SupportsIndex, folder: Any, /) -> None:
        super().insert(index, folder)
        self._look()

    def __setitem__(self, index: Any, value: Any, /) -> None:
        super().__setitem__(index, value)
        self._look()

    def __radd__(self, first: list[Any], /) -> list[Any]:
        if type(first) is not list:
            return NotImplemented
        joined = SearchPath([*first, *self])
        joined._look()
        return joined

    def _look(self) -> None:
        for folder in self:
            if folder == _STDLIB or not _preloaded:
                return
            if type(folder) is str and folder not in known:
                known.add(folder)
                if _hides(name for name in _files_in(folder) if name != ALL):
                    host.request("bare")
