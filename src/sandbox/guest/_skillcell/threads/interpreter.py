"""The fields of CPython's own structures that make up a thread, read and written in place.

Memory is seen as an array of 32-bit words, and every place and offset here counts words. The offsets are those of
CPython 3.14 on wasm32: see `pystate.h` and `pycore_interpframe_structs.h` when the interpreter is upgraded.
"""

import sys
from collections.abc import Generator
from typing import Any

if sys.version_info[:2] != (3, 14):
    raise ImportError("The layout of a thread is known only for Python 3.14")

_ctypes: Any = __import__("_ctypes")
_Byte: Any = type("_Byte", (_ctypes._SimpleCData,), {"_type_": "B"})
words = memoryview((_Byte * (2**31 - 4)).from_address(0)).cast("B").cast("I")

# `_PyInterpreterFrame`. The word at `FLAGS` holds `return_offset` in its low half, and `owner` in the next byte.
CODE, PREVIOUS, LOCALS, INSTRUCTION, STACK_POINTER, FLAGS, VARIABLES = 0, 1, 5, 7, 8, 9, 10
OWNED_BY_INTERPRETER = 3
# `PyCodeObject.co_exceptiontable`, `PyContext.ctx_entered` and `PyTypeObject.tp_flags`.
EXCEPTION_TABLE, CONTEXT_ENTERED, _TYPE_FLAGS = 5, 5, 21
_IMMUTABLE_TYPE = 1 << 8


def place_of(item: object) -> int:
    return id(item) >> 2


def _find_thread_state() -> Generator[int, int]:
    """A running generator is linked to a chain of handled exceptions, whose last link is inside the thread state."""
    link = (yield 0) + 5
    while words[link + 1]:
        link = words[link + 1] >> 2
    yield link - 39


_finder: Any = _find_thread_state()
next(_finder)
_state: int = _finder.send(place_of(_finder))

# `PyThreadState`, of which the interpreter has just one.
CALLS_LEFT, CALL_LIMIT, CURRENT_FRAME, HANDLED = _state + 8, _state + 9, _state + 13, _state + 19
CONTEXT, CONTEXT_VERSION = _state + 30, _state + 32
_TRACING, _FRAME_STORE = _state + 11, _state + 36
# The fields that own an object: the hooks for asynchronous generators, the context, the key and the sentinel of
# `threading.local`, and asyncio's running loop and task.
_OWNED = (_state + 28, _state + 29, CONTEXT, _state + 44, _state + 45, _state + 180, _state + 181)
# What each thread has of its own, besides the three words that say where its frames are stored. Those are written in
# one step, since a signal handler needs a frame. All are zero in a new thread, but the first.
PER_THREAD = (HANDLED, _TRACING, *_OWNED)
FRAME_STORE = slice(_FRAME_STORE, _FRAME_STORE + 3)


def new_exception_chain() -> tuple[object, int]:
    """An empty `_PyErr_StackItem`: the object that holds its memory, and its address."""
    item = (_Byte * 8)()
    return item, _ctypes.addressof(item)


def clear_thread() -> None:
    """Free what the running thread owns, such as its values in each `threading.local`."""
    for field in _OWNED:
        if address := words[field]:
            words[field] = 0
            words[CONTEXT_VERSION] += 1
            _ctypes.Py_DECREF(_ctypes.PyObj_FromPtr(address))


def objects_in(frame: int) -> list[object]:
    """The code, variables and temporary values of a frame. A slot that has a tag in its low bits owns no object."""
    slots = (words[frame + CODE], *words[frame + VARIABLES : words[frame + STACK_POINTER] >> 2])
    return [_ctypes.PyObj_FromPtr(slot) for slot in slots if slot and not slot & 3]


def set_methods(kind: type, **methods: object) -> None:
    """Set attributes of a type that is written in C."""
    words[place_of(kind) + _TYPE_FLAGS] &= ~_IMMUTABLE_TYPE
    for name, method in methods.items():
        setattr(kind, name, method)
    words[place_of(kind) + _TYPE_FLAGS] |= _IMMUTABLE_TYPE
