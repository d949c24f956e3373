"""Keeps a list of the files that are open for writing, so that a cell can flush them without searching the heap."""

import _io
from _weakref import ref
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from .. import teardown
from ..integers.interpreter import set_on_type

type Live = dict[int, ref[Any]]

_files: Live = {}


def list_instances(kind: type[Any], live: Live, handle_of: Callable[[Any], object] = lambda made: made) -> None:
    """From now on, each new object of a built-in type, or its handle, is in `live` until it is freed."""
    initialize = kind.__init__

    def __init__(self: object, /, *args: object, **options: object) -> None:
        initialize(self, *args, **options)
        handle = handle_of(self)
        live[id(handle)] = ref(handle, partial(live.pop, id(handle)))

    set_on_type(kind, "__init__", __init__)


def watch() -> None:
    for kind in (_io.TextIOWrapper, _io.BufferedWriter, _io.BufferedRandom):
        list_instances(kind, _files)


def flush() -> None:
    """The newest goes first, as it may write to an older one. A file that fails does not stop the others."""
    failure = None
    for key, weak in reversed([*_files.items()]):
        file: Any = weak()
        if not _writes_to_descriptor(file):
            _files.pop(key, None)
            continue
        try:
            file.flush()
        except Exception as error:
            failure = cast(Any, error)
            failure.add_note(f"The cell ended, and what it wrote to {getattr(file, 'name', file)!r} was not saved.")
            del _files[key]
    teardown.flush_c_files()
    if failure:
        raise failure


def _writes_to_descriptor(file: Any) -> bool:
    try:
        return file.writable() and file.fileno() >= 0
    except Exception:  # It is gone, closed or detached, or writes to memory.
        return False
