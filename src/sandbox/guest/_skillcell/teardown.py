"""Ends the life of a script's objects, as CPython does when it finalises its modules.

The host throws the interpreter away, so this matters only where an object acts as it dies. Most scripts leave none that
does. For the rest, the real collector finalises and frees what the script's modules hold. What a frozen object holds is
out of its reach, and is finalised by hand.
"""

import _ctypes
import _io
import gc
import sys
from _weakref import ref
from contextlib import suppress
from types import BuiltinFunctionType, CellType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

from . import packages, threads

_IO_BASE: type = vars(_io)["_IOBase"]
_BUFFERS = (_io.BufferedWriter, _io.BufferedRandom)
_FILES = {_io.TextIOWrapper, *_BUFFERS, _io.BufferedReader, _io.FileIO}
# These have no finaliser, or one that does nothing which can be seen.
_INERT = {dict, list, set, tuple, type, CellType, FunctionType, MethodType, BuiltinFunctionType}
_INERT |= {_io.BytesIO, _io.StringIO, _io.BufferedReader, _io.FileIO}

# What is finalised by hand stays here, so that nothing else finalises it.
_kept: list[object] = []


def end_objects(error: BaseException | None) -> bool:
    """Return whether anything was done. `error` ended the script, and the host holds it."""
    pending = _awaiting_finalizer()
    if pending and not _FILES.issuperset(map(type, pending)):
        del pending
        _finalize_all(error)
    else:
        # Plain files need only a flush, and in any order, since each flushes the one beneath it.
        if pending:
            _finalize_by_hand(pending)
        # Any object of a compiled package may act in its deallocator, and the collector need not know of it.
        if not hasattr(packages, "linker"):
            return bool(pending)
    _free_all(error)
    return True


def flush_open_files() -> None:
    """Write out what files have buffered, and leave them open."""
    # This makes no list of every object, for which there may be neither time nor memory.
    files = gc.get_referrers(_io.TextIOWrapper, *_BUFFERS)
    for kinds in (_io.TextIOWrapper, _BUFFERS):
        for file in files:
            if isinstance(file, kinds):
                with suppress(Exception):
                    file.flush()


def release_frames(error: BaseException) -> None:
    """Free the variables of the calls that an exception ended, as dropping the exception would."""
    error.__traceback__ = error.__context__ = error.__cause__ = None


def _awaiting_finalizer() -> list[Any]:
    """List the objects whose finaliser has something to do. Frozen objects are not among them."""
    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) - _INERT if hasattr(kind, "__del__")}
    return [item for item in objects if type(item) in kinds and not _is_spent(item)] if kinds else []


def _is_spent(item: Any) -> bool:
    kind = type(item)
    if kind is GeneratorType:
        return not item.gi_suspended
    return _is_closed(item) if kind in _FILES else gc.is_finalized(item)


def _is_closed(file: Any) -> bool:
    try:
        return file.closed
    except Exception:  # Detached from its buffer, or never opened.
        return True


def _finalize_all(error: BaseException | None) -> None:
    """Follow `finalize_modules` in CPython's pylifecycle.c."""
    state = sys.__dict__
    state["is_finalizing"] = True.__bool__
    # Besides collecting, this puts each object ahead of those that only it holds.
    gc.collect()
    _forget(error)
    state.update({name: state.get(f"__{name}__") for name in ("stdin", "stdout", "stderr")})

    namespace = _script_namespace()
    holders = map(type, gc.get_referrers(namespace, sys.modules.get("__main__", namespace)))
    # Without a function to make a cycle of them, the script's variables are freed at once, and in order.
    if {FunctionType, dict}.isdisjoint(holders):
        namespace.clear()
    _drop_modules()
    # The collector would close a file ahead of a writer that was given it, and cut a GzipFile off from its buffer.
    _kept.extend(item for item in _awaiting_finalizer() if issubclass(type(item), _IO_BASE))
    _finalize_as_garbage(namespace)
    if survivors := [item for item in _awaiting_finalizer() if id(item) not in threads.abandoned]:
        _finalize_by_hand(_holders_first(survivors))


def _free_all(error: BaseException | None) -> None:
    _forget(error)
    _script_namespace().clear()
    for module in reversed(_own_modules()):
        vars(module).clear()
    gc.collect()
    flush_open_files()
    if sqlite := sys.modules.get("_sqlite3"):
        _close_databases(sqlite)
    flush_c_files()


def flush_c_files() -> None:
    """C has buffered files of its own, which `exit` would flush. Only a library can reach them."""
    linker: Any = vars(packages).get("linker")
    if linker and (fflush := linker._look_up("fflush", linker._global_scope)):
        vars(_ctypes)["call_function"](fflush, (0,))


def _close_databases(sqlite: Any) -> None:
    """Close the connections that a script's exit could not free."""
    for item in gc.get_objects():
        # SQLite puts off closing while a statement lives. `Cursor.close` drops it only if the connection is open.
        if issubclass(type(item), sqlite.Cursor):
            with suppress(sqlite.Error, TypeError):
                sqlite.Cursor.__init__(item, item.connection)
        elif issubclass(type(item), sqlite.Connection):
            with suppress(sqlite.Error):
                sqlite.Connection.close(item)


def _forget(error: BaseException | None) -> None:
    if error is not None:
        sys.__dict__.update(last_exc=None, last_type=None, last_value=None, last_traceback=None)
        release_frames(error)


def _script_namespace() -> dict[str, Any]:
    main = sys.modules.get("__main__")
    return main.__dict__ if isinstance(main, ModuleType) else {}


def _own_modules() -> list[ModuleType]:
    """List the modules that are not frozen, but for the stdlib's, which the last steps use."""
    modules = (item for item in gc.get_objects() if type(item) is ModuleType)
    return [module for module in modules if not str(vars(module).get("__file__", "/lib/")).startswith("/lib/")]


def _drop_modules() -> None:
    if own := set(map(id, _own_modules())):
        modules: dict[str, Any] = sys.modules
        for name in [name for name, module in modules.items() if id(module) in own and name != "__main__"]:
            modules[name] = None


def _finalize_as_garbage(namespace: dict[str, Any]) -> None:
    """Have the collector finalise all that only `namespace` holds, though that is frozen and so never garbage.

    The variables move to a cycle that nothing holds. The collector finds it, calls its weak reference's callback, which
    puts them back, and only then runs the finalisers. So those find their globals in place, as they do natively.
    """

    def cycle() -> None: ...

    vars(cycle).update(itself=cycle, variables=namespace.copy())
    address = id(vars(cycle)["variables"])
    watcher = ref(cycle, lambda _: namespace.update(vars(_ctypes)["PyObj_FromPtr"](address)))
    namespace.clear()
    del cycle
    gc.collect()
    del watcher


def _finalize_by_hand(objects: list[Any]) -> None:
    _kept.extend(objects)
    for item in objects:
        if not issubclass(type(item), _IO_BASE):
            # A connection is closed last of all, by `_close_databases`.
            if type(item).__module__ != "sqlite3":
                _call(item, "__del__")
        elif not _is_closed(item):
            _call(item, "flush" if type(item) in _FILES else "__del__")


def _holders_first(objects: list[Any]) -> list[Any]:
    """Order them so that each can still use what it holds, as when they die by their counts of references."""
    unvisited = {id(item) for item in gc.get_objects() if not issubclass(type(item), (type, ModuleType, FunctionType))}
    wanted = set(map(id, objects))
    held_first = []
    stack = [(item, False) for item in objects]
    while stack:
        item, visited = stack.pop()
        if visited:
            held_first.append(item)
        elif id(item) in unvisited:
            unvisited.remove(id(item))
            if id(item) in wanted:
                stack.append((item, True))
            stack += [(part, False) for part in gc.get_referents(item) if id(part) in unvisited]
    return held_first[::-1]


def _call(item: object, method: str) -> None:
    try:
        getattr(item, method)()
    except BaseException as error:
        with suppress(Exception):
            print(f"Exception ignored while finalizing {item!r}: {error!r}", file=sys.stderr)
