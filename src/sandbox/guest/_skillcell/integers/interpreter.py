"""Two changes that CPython has no interface for, made in its memory."""

import gc
import sys
from types import FrameType
from typing import Any

_ctypes: Any = __import__("_ctypes")
_Word: Any = type("_Word", (_ctypes._SimpleCData,), {"_type_": "I"})
_WORD_BYTES = 4
# `PyTypeObject.tp_flags`, and `Py_TPFLAGS_IMMUTABLETYPE` in it.
_TYPE_FLAGS_AT, _IMMUTABLE = 84, 1 << 8
# `PyTypeObject.tp_dict`, which is null for the interpreter's own types, as it keeps their dictionaries elsewhere.
_TYPE_DICT_AT = 132
# `PyFrameObject.f_frame`, which points to the variables and the stack of a running function.
_FRAME_DATA_AT = 12
# Marks a reference on that stack as one that is not counted.
_BORROWED = 1


def set_on_type(owner: type, name: str, value: object) -> None:
    """`setattr`, for a type that is written in C too."""
    flags = _Word.from_address(id(owner) + _TYPE_FLAGS_AT)
    assert flags.value == owner.__flags__
    immutable = flags.value & _IMMUTABLE
    dictionary = _Word.from_address(id(owner) + _TYPE_DICT_AT)
    stored = dictionary.value
    flags.value ^= immutable
    dictionary.value = id(*gc.get_referents(vars(owner)))
    try:
        setattr(owner, name, value)
    finally:
        flags.value |= immutable
        dictionary.value = stored


def _frame_header_bytes() -> int:
    """A frame that has ended holds its data itself, after its header."""
    ended = (lambda: sys._getframe())()
    return _Word.from_address(id(ended) + _FRAME_DATA_AT).value - id(ended)


def replace_in_frame(frame: FrameType, replacements: dict[int, object]) -> None:
    """Replace objects, given by `id`, that a running function has loaded. The new ones must never be freed."""
    data = _Word.from_address(id(frame) + _FRAME_DATA_AT).value
    header = _frame_header_bytes()
    for address in range(data + FrameType.__basicsize__ - header, data + frame.__sizeof__() - header, _WORD_BYTES):
        slot = _Word.from_address(address)
        if (loaded := slot.value & ~_BORROWED) in replacements:
            slot.value = id(replacements[loaded]) | _BORROWED
