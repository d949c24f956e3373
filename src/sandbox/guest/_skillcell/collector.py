"""Freezes a snapshot's objects, without making the garbage collector take quadratic time.

CPython 3.14.2 starts each pass over the heap by marking what the interpreter can reach, and then rests for twice as
many allocations as it marked objects. That rest is all that keeps its cost in proportion to the heap's growth. Marking
stops at a frozen object, and `sys.modules` and `__main__` are frozen, so here it finds next to nothing, and the whole
heap would be scanned after every few thousand allocations. This module grants a rest of one for each object that is
not frozen. That is half of what marking gives, because garbage is counted too.
"""

# ruff: noqa: B912

import _ctypes
import gc
from collections.abc import Callable
from functools import partial
from itertools import repeat
from operator import add, mul, not_, sub
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

# About the rest that a native interpreter's own objects earn.
_LEAST_REST = 20_000
# The count of references with which CPython marks an object as immortal, on a 32-bit machine.
_IMMORTAL = 5 << 28
# Lists, dictionaries and instances are left out, since freeing one can finalise what a script has put in it.
_LASTING = {str, bytes, int, tuple, frozenset, CodeType, FunctionType, BuiltinFunctionType, ModuleType}
_LASTING |= {MethodDescriptorType, WrapperDescriptorType, GetSetDescriptorType, MemberDescriptorType}

_Word: Any = type("Word", (vars(_ctypes)["_SimpleCData"],), {"_type_": "i"})
_memory = (_Word * 2**28).from_address(0)


def _find_counters() -> Any:
    """Return a view of `heap_size` and `work_to_do`, which follow `callbacks` in CPython's `_gc_runtime_state`."""
    # The newest object links to the head of the young generation, which is earlier in the same structure.
    newest: list[object] = []
    head = _memory[id(newest) // 4 - 2] // 4
    callbacks = head + _memory[head : head + 64].index(id(gc.callbacks))
    return (_Word * 2).from_address(4 * (callbacks + 1))


_counters = _find_counters()
_HEAP_SIZE, _WORK_TO_DO = 0, 1
# How many of the heap's objects earn no rest.
_uncounted = [0]


def _pacer() -> Callable[[str, Any], object]:
    """Return a callback that does `work_to_do = work_to_do or uncounted - heap_size`. A pass ends with it at 0.

    It is made of C functions alone. Tracers and the recursion limit would see a Python frame, and the exception of a
    signal handler that ran in one would be lost.
    """
    work = map(_counters.__getitem__, repeat(_WORK_TO_DO))
    heap_size = map(_counters.__getitem__, repeat(_HEAP_SIZE))
    rest = map(sub, map(_uncounted.__getitem__, repeat(0)), heap_size)
    steps = map(_counters.__setitem__, repeat(_WORK_TO_DO), map(add, work, map(mul, map(not_, work), rest)))
    # `__get__` takes the callback's two arguments, and passes on the first, which `next` takes as its default.
    return property(partial(next, steps)).__get__


gc.callbacks.append(_pacer())


def immortalize() -> None:
    """Stop the counting of references to today's code, names and classes.

    A run then writes to far fewer places in the image's memory, and so leaves less to restore.
    """
    pending: list[Any] = gc.get_objects()
    while pending:
        item = pending.pop()
        kind = type(item)
        if (kind in _LASTING or issubclass(kind, type)) and _memory[id(item) // 4] < _IMMORTAL // 2:
            _memory[id(item) // 4] = _IMMORTAL
            if kind is CodeType:
                pending += (item.co_consts, item.co_names, item.co_name, item.co_qualname, item.co_filename)
            pending += gc.get_referents(item)
        elif kind is dict:
            pending += [each for each in (*item, *item.values()) if type(each) in _LASTING]


def freeze() -> None:
    """Use this in place of `gc.freeze()`. No collection, and no script's exit, looks at today's objects again."""
    gc.freeze()
    _uncounted[0] = _counters[_HEAP_SIZE] - _LEAST_REST
    _counters[_WORK_TO_DO] = 0
