"""The functions of the C library and of libffi that the host hands back to Python (see kernel/calls/native.ts)."""

import os
from collections.abc import Callable
from typing import Any

from .. import host
from . import ROOT, linker

_ctypes: Any = __import__("_ctypes")
_Text: Any = type("_Text", (_ctypes._SimpleCData,), {"_type_": "z"})
# Offsets in libc's `struct dso`, to which a handle points.
_FLAGS, _NAME = 4, 36


def _text_at(address: int) -> str:
    return os.fsdecode(_Text(address).value)


def _fail(reason: str) -> int:
    """Leave a message for `dlerror`."""
    set_error = linker.Procedure(linker.interpreter_symbols()["__dl_seterr"])
    set_error(reason.replace("%", "%%").encode(errors="replace"), None)
    return 0


def _open_library(handle: int) -> int:
    path = _text_at(handle + _NAME)
    try:
        linker.open_library(path, linker.memory_at(handle + _FLAGS, 4).cast("i")[0])
    except (OSError, MemoryError) as error:
        return _fail(f"{path}: {error}")
    return handle


def _find_symbol(handle: int, symbol: int, *_unused: int) -> int:
    name = _text_at(symbol)
    return linker.find(_text_at(handle + _NAME), name) or _fail(f"undefined symbol: {name}")


def _prepare_closure(closure: int, cif: int, handler: int, data: int, *_unused: int) -> int:
    """Callbacks are for packages, so other runs are refused."""
    if not os.path.isdir(ROOT):
        host.refuse("native_code")
        return 1
    from . import callbacks

    callbacks.prepare(closure, cif, handler, data)
    return 0


FUNCTIONS: dict[str, Callable[..., int]] = {"dlopen": _open_library, "dlsym": _find_symbol, "closure": _prepare_closure}
