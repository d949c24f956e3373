"""What `python3 script.py` does after the script's last line.

The host throws the interpreter away, so nothing is freed. Only what can be seen from outside is done.
"""

import _io
import atexit
import gc
import sys
from contextlib import suppress
from types import BuiltinFunctionType, CellType, FunctionType, MethodType
from typing import Any

from . import diagnosis, imports, startup

_IO_BASE: type = vars(_io)["_IOBase"]
_BUFFERS = (_io.BufferedWriter, _io.BufferedRandom)
_LAYERS = (_io.TextIOWrapper, *_BUFFERS, _io.BufferedReader, _io.FileIO)
_PLAIN = {dict, list, set, tuple, type, CellType, FunctionType, MethodType, BuiltinFunctionType}

# Finalised objects stay here, so that none is freed and finalised again.
_kept: list[object] = []


def finish(error: BaseException | None) -> bytes:
    """Return the exit code, as one byte."""
    code = 0 if error is None else _report(error)
    if threading := sys.modules.get("threading"):
        for callback in reversed(getattr(threading, "_threading_atexits", ())):
            callback()
    atexit._run_exitfuncs()
    # The image's own exit handler, called only when it has more to flush than the handler of last resort.
    if len(startup.logging_state["_handlerList"]) != 1:
        startup.logging_state["shutdown"]()
    flushed = flush_streams()
    if _finalize_objects():
        flush_streams()
    imports.report()
    return bytes([code & 255 if flushed else 120])


def salvage() -> None:
    """The host has cut the script off. Write out what it has buffered."""
    sys.setrecursionlimit(2**20)
    flush_streams()
    imports.report()
    # This makes no list of every object, for which there may be neither time nor memory.
    files = gc.get_referrers(_io.TextIOWrapper, *_BUFFERS)
    for kinds in (_io.TextIOWrapper, _BUFFERS):
        for file in files:
            if isinstance(file, kinds):
                with suppress(Exception):
                    file.flush()


def flush_streams() -> bool:
    """Return whether the current streams took it. One that the script replaced may be in any state."""
    flushed = True
    state = vars(sys)
    original = state.get("stdout") is state.get("__stdout__") and state.get("stderr") is state.get("__stderr__")
    for name in ("stdout", "stderr") if original else ("stdout", "stderr", "__stdout__", "__stderr__"):
        try:
            stream = getattr(sys, name, None)
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed &= name.startswith("_")
    return flushed


def _report(error: BaseException) -> int:
    if isinstance(error, SystemExit):
        code = error.code
        if code is None or isinstance(code, int):
            if code:
                diagnosis.explain(error)
            return code or 0
        with suppress(Exception):
            print(code, file=sys.stderr)
    else:
        diagnosis.hide_our_frames(error)
        sys.__dict__["last_exc"] = error
        try:
            sys.excepthook(type(error), error, error.__traceback__)
        except SystemExit as exit_from_hook:
            return _report(exit_from_hook)
        except BaseException:
            sys.__excepthook__(type(error), error, error.__traceback__)
    diagnosis.explain(error)
    return 130 if isinstance(error, KeyboardInterrupt) else 1


def _finalize_objects() -> bool:
    """Run finalisers and flush open files, outermost first. The image's own objects are frozen, so not listed."""
    objects: list[Any] = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) - _PLAIN if hasattr(kind, "__del__")}
    if not kinds:
        return False
    _kept.append(objects)
    mortal = [item for item in objects if type(item) in kinds]
    steps = (
        ("__del__", lambda item: not isinstance(item, _IO_BASE)),
        ("flush", lambda item: isinstance(item, _io.TextIOWrapper)),
        ("__del__", lambda item: isinstance(item, _IO_BASE) and not isinstance(item, _LAYERS)),
        ("flush", lambda item: isinstance(item, _BUFFERS)),
    )
    for method, applies in steps:
        for item in filter(applies, mortal):
            if method == "flush" and _is_closed(item):
                continue
            try:
                getattr(item, method)()
            except Exception as error:
                with suppress(Exception):
                    print(f"Exception ignored while finalizing {item!r}: {error!r}", file=sys.stderr)
    return True


def _is_closed(file: Any) -> bool:
    try:
        return file.closed
    except ValueError:  # Detached from its buffer.
        return True
