"""Lets functions that are written in C take a 64-bit count or bound, such as `sys.maxsize` for "no limit".

Nothing here has more than 2**31 items, so the largest 32-bit number means the same. The wrappers slow common methods
such as `str.split`, so they are put in place only once a script has asked for `sys.maxsize`.
"""

import _io
import collections
import functools
import itertools
import re
import sys
import zlib
from collections.abc import Callable
from types import FrameType
from typing import Any

from .attributes import StandIn
from .callers import is_own
from .interpreter import replace_in_frame, set_on_type
from .maxsize import NATIVE, REAL

_TEXT = "split rsplit replace"
_READING = "read read1 readline readlines"
# For each type, its methods in which any integer is a count or a bound.
_METHODS: dict[Any, str] = {
    str: _TEXT,
    bytes: _TEXT,
    bytearray: _TEXT,
    re.Pattern: "match fullmatch search findall finditer split sub subn",
}
_FILES = (_io._IOBase, _io.FileIO, _io.BytesIO, _io.StringIO, _io.BufferedReader, _io.BufferedRandom, _io.TextIOWrapper)
# The originals, by `id`, with what has replaced each.
_replaced: dict[int, object] = {}
_originals: list[object] = []


def clamped(value: Any, largest: int = REAL) -> Any:
    if isinstance(value, int) and REAL < abs(value) <= NATIVE + (value < 0):
        return largest if value > 0 else -REAL
    return value


def _retrying(method: Any, largest: int = REAL) -> Callable[..., Any]:
    """These methods check their arguments before they do anything, so a call that overflowed can be made again."""

    @functools.wraps(method, updated=())
    def call(*args: Any, **options: Any) -> Any:
        try:
            return method(*args, **options)
        except OverflowError:
            if all(clamped(value) is value for value in (*args, *options.values())):
                raise
        narrow = functools.partial(clamped, largest=largest)
        return method(*map(narrow, args), **{name: narrow(value) for name, value in options.items()})

    return call


def _inserting(insert: Any) -> Callable[..., None]:
    return functools.wraps(insert)(lambda self, index, item, /: insert(self, clamped(index), item))


def _replace_method(owner: type, name: str, adapt: Callable[[Any], object]) -> None:
    if original := vars(owner).get(name):
        _originals.append(original)
        set_on_type(owner, name, _replaced.setdefault(id(original), adapt(original)))


def _replace_iterators() -> None:
    class islice(itertools.islice):
        def __new__(cls, iterable: Any, /, *bounds: Any) -> Any:
            return super().__new__(cls, iterable, *map(clamped, bounds))

    class repeat(itertools.repeat):
        def __new__(cls, object: Any, times: Any = NATIVE) -> Any:
            if clamped(times) is not times and times > 0:
                return super().__new__(cls, object)
            return super().__new__(cls, object, clamped(times))

    for replacement in (islice, repeat):
        replacement.__module__, replacement.__qualname__ = "itertools", replacement.__name__
        _replaced[id(replacement.__base__)] = replacement
        setattr(itertools, replacement.__name__, replacement)


def accept_wide() -> None:
    for owner, names in _METHODS.items():
        for name in names.split():
            _replace_method(owner, name, _retrying)
    for owner, name in itertools.product(_FILES, _READING.split()):
        # A file makes room for as much as it is asked for, so it is asked for everything instead.
        _replace_method(owner, name, functools.partial(_retrying, largest=-1))
    _replace_method(collections.deque, "__init__", _retrying)
    for owner in (list, collections.deque):
        _replace_method(owner, "insert", _inserting)
    _replace_method(type(zlib.decompressobj()), "decompress", _retrying)
    cache_type = functools.__dict__["_lru_cache_wrapper"]
    functools.__dict__["_lru_cache_wrapper"] = StandIn(cache_type, _retrying(cache_type))
    _replace_iterators()

    # The script may hold an original already: by `from itertools import islice`, or because it is in the middle of
    # `text.split(",", sys.maxsize)`, which loads the method before its arguments.
    namespaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    frame: FrameType | None = sys._getframe(1)
    while frame := frame and frame.f_back:
        if is_own(frame):
            replace_in_frame(frame, _replaced)
            namespaces.append(frame.f_globals)
    for namespace, name in itertools.product(namespaces, ("islice", "repeat")):
        if id(namespace.get(name)) in _replaced:
            namespace[name] = _replaced[id(namespace[name])]
