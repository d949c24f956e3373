"""`ctypes` callbacks, from the interpreter's pool of functions that call into libffi (see image/callbacks.ts)."""

import gc
from functools import cache

from . import linker

type _Function = tuple[int, memoryview]

# By libffi's number for each type. A structure is passed by its address.
_LETTERS = {0: "v", 2: "f", 3: "d", 11: "j", 12: "j", **dict.fromkeys((1, 5, 6, 7, 8, 9, 10, 13, 14), "i")}
_STRUCTURE = 13
# Such a result would reach C without its sign.
_NARROW_SIGNED = (6, 8)
# No function is in the call table at this place.
_NOWHERE = 0x7FFFFFFF
# As libffi's description of a call, this has more arguments than the host allows.
_REFUSED_CALL = bytearray(b"\xff" * 32)


def _words(address: int, count: int) -> memoryview:
    return linker.memory_at(address, 4 * count).cast("I")


@cache
def _pool() -> dict[str, list[_Function]]:
    """By signature, each function's slot and record. The record's last word is the closure that has the function."""
    pool: dict[str, list[_Function]] = {}
    for name, slot in linker.interpreter_symbols().items():
        if name.startswith("__callback_"):
            signature, record = name.split("_")[-2:]
            pool.setdefault(signature, []).append((slot, _words(int(record), 4)))
    return pool


def _find_free(functions: list[_Function]) -> _Function | None:
    """The host clears the first word of a closure that is freed."""
    return next(((slot, record) for slot, record in functions if not record[3] or not _words(record[3], 1)[0]), None)


def prepare(closure: int, cif: int, handler: int, data: int) -> None:
    """Do as `ffi_prep_closure_loc`. The closure's first word says where its function pointer belongs.

    A package may make a callback that nothing ever calls. So where there can be none, it is the call that fails.
    """
    pointer = _words(_words(closure, 1)[0], 1)
    _, count, parameters, result = _words(cif, 4)
    kinds = [_words(kind, 2)[1] >> 16 for kind in (result, *(_words(parameters, count) if count else ()))]
    functions = _pool().get("".join(_LETTERS.get(kind, "?") for kind in kinds))
    if not functions:
        pointer[0] = _NOWHERE
        return
    *usable, refusing = functions
    if not _find_free(usable):
        gc.collect()
    free = _find_free(usable)
    if not free or _STRUCTURE in kinds or kinds[0] in _NARROW_SIGNED:
        free, cif, handler = refusing, linker.address_of(_REFUSED_CALL), linker.interpreter_symbols()["ffi_call_js"]
    pointer[0], record = free
    record[0], record[1], record[2], record[3] = cif, handler, data, closure
