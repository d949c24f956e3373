"""The methods and operators of numpy's arrays, scalars and dtypes, and its other classes."""

import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from . import wrappers as wrap
from .attributes import replace, split_method
from .callers import is_own
from .interpreter import set_on_type
from .values import (
    BOOL,
    SEQUENCES,
    generic,
    int64,
    native_dtype,
    ndarray,
    np,
    operand,
    weak_operands,
)
from .wrappers import Function

_METHODS: list[tuple[Callable[[Function], Function], str]] = [
    (wrap.casting, "astype"),
    (functools.partial(wrap.with_dtype, at=1), "view getfield"),
    (functools.partial(wrap.with_dtype, at=2), "mean std var"),
    (functools.partial(wrap.accumulating, dtype_at=2), "sum prod product cumsum cumprod"),
    (functools.partial(wrap.accumulating, dtype_at=4), "trace"),
    (functools.partial(wrap.with_operands, start=1, stop=2), "dot"),
    (functools.partial(wrap.with_weak_operands, start=0, stop=3), "clip"),
    (wrap.choosing, "choose"),
    (wrap.indexing, "argsort argpartition argmax argmin nonzero searchsorted count"),
]
_ARITHMETIC = "add sub mul floordiv mod divmod pow lshift rshift and or xor matmul"
_OPERATORS = [f"__{side}{name}__" for name in _ARITHMETIC.split() for side in ("", "r")]
_LISTS = frozenset(SEQUENCES)
# Where pandas applies an operator for its caller.
_PANDAS_OPERATORS = tuple(
    f"/packages/pandas/core/{place}" for place in ("ops/", "computation/", "roperator.py", "arrays/masked.py")
)


def _acts_for_script(frame: FrameType) -> bool:
    return is_own(frame) or frame.f_code.co_filename.startswith(_PANDAS_OPERATORS)


def _operator(method: Function) -> Function:
    """The result has the default integer if the other side is a list, or a Python integer and this one is boolean."""

    def apply(self: Any, other: Any, /, *modulus: Any) -> Any:
        kind = type(other)
        if (self.dtype is BOOL if kind is int else kind in _LISTS) and _acts_for_script(sys._getframe(1)):
            other = operand(other)
        return method(self, other, *modulus) if modulus else method(self, other)

    return apply


def _for_script(adapt: Callable[[Function], Function]) -> Callable[[Function], Function]:
    """For a special method, which nobody looks up by name."""

    def choosing(method: Function) -> Function:
        own = adapt(method)
        return lambda *args, **options: (own if is_own(sys._getframe(1)) else method)(*args, **options)

    return choosing


def _adapt_methods(owner: type) -> None:
    for adapt, names in _METHODS:
        for name in names.split():
            split_method(owner, name, adapt)


def _with_default_fill(check: Function) -> Function:
    def call(fill_value: Any, ndtype: Any) -> Any:
        fill = check(fill_value, ndtype)
        return fill.astype(f"{fill.dtype.kind}8") if fill_value is None and fill.dtype.kind in "iu" else fill

    return call


def adapt_masked(module: Any) -> None:
    _adapt_methods(module.MaskedArray)
    replace(module.MaskedArray, "__new__", _for_script(lambda new: wrap.constructing(new, 3, 1)))
    replace(module, "_check_fill_value", _with_default_fill)
    # These operators make an array of a Python integer.
    for name in vars(module.MaskedArray).keys() & _OPERATORS:
        replace(module.MaskedArray, name, _for_script(lambda method: wrap.with_operands(method, 1, 2)))


def _comparing(compare: Function) -> Function:
    """For `array.dtype == int`."""

    def apply(self: Any, other: Any, /) -> Any:
        if (other is int or type(other) is str) and _acts_for_script(sys._getframe(1)):
            other = native_dtype(other)
        return compare(self, other)

    return apply


def _initialize(self: Any, /, *args: Any, **options: Any) -> None:
    """`ndarray.__new__` cannot be replaced, so the array that it has made is made again. Subclasses come here too."""
    if type(self) is not ndarray or not is_own(sys._getframe(1)):
        return
    given = dict(zip(("shape", "dtype", "buffer"), args, strict=False)) | options
    wide = np.dtype(native_dtype(given.get("dtype")))
    if wide.itemsize > np.dtype(given.get("dtype")).itemsize:
        if given.get("buffer") is not None:
            raise TypeError("The sandbox needs a sized integer, such as np.int64, for an ndarray over a buffer")
        self.__setstate__((self.shape, wide, self.flags.fnc, bytes(self.size * wide.itemsize)))


def _with_wide_slices(get_item: Function) -> Function:
    """For `mgrid`, `ogrid`, `r_` and `c_`."""

    def wide(item: Any) -> Any:
        return slice(*map(operand, (item.start, item.stop, item.step))) if type(item) is slice else item

    def call(self: Any, key: Any) -> Any:
        caller = sys._getframe(1)
        if type(key) is str:
            # It names the caller's variables, which numpy would look for in this frame.
            return np.bmat(key, caller.f_globals, caller.f_locals)
        if not is_own(caller):
            return get_item(self, key)
        if type(key) is not tuple:
            return get_item(self, operand(wide(key)))
        directives = key[:1] if key and type(key[0]) is str else ()
        return get_item(self, (*directives, *weak_operands(tuple(map(wide, key[len(directives) :])))))

    return call


def _vectorize(initialize: Function) -> Function:
    def call(self: Any, *args: Any, **options: Any) -> None:
        def wide(types: Any) -> Any:
            return types.replace("l", "q") if isinstance(types, str) else types and [*map(native_dtype, types)]

        if len(args) > 1:
            args = (args[0], wide(args[1]), *args[2:])
        elif "otypes" in options:
            options["otypes"] = wide(options["otypes"])
        initialize(self, *args, **options)
        self._is_own = True

    return call


def _vectorized_call(run: Function) -> Function:
    """The first result decides the type of all, so it must have 64 bits if it is a Python integer."""

    def call(self: Any, func: Function, args: Any) -> Any:
        if not getattr(self, "_is_own", False) or self.otypes is not None:
            return run(self, func, args)

        def sized(*values: Any) -> Any:
            result = func(*values)
            return tuple(map(operand, result)) if type(result) is tuple else operand(result)

        return run(self, sized, [*map(operand, args)])

    return call


def adapt() -> None:
    # These are for libraries too, since a script passes its arrays to them.
    narrowed = [(ndarray, "repeat", 1, "repeats"), (ndarray, "choose", 0, ""), (ndarray, "put", 1, "indices")]
    narrowed += [(ndarray, "searchsorted", 3, "sorter"), (np.ufunc, "reduceat", 2, "indices")]
    for owner, name, at, keyword in narrowed:
        replace(owner, name, functools.partial(wrap.narrowing, at=at, name=keyword))
    implied = np._core.arrayprint._typelessdata
    implied[implied.index(np.int_)] = int64

    for owner in (ndarray, generic, np.matrix):
        _adapt_methods(owner)
    for name in _OPERATORS:
        for owner in (ndarray, np.bool):
            if hasattr(owner, name):
                replace(owner, name, _operator)
    replace(np.matrix, "__mul__", _operator)
    replace(np.matrix, "__new__", _for_script(lambda new: wrap.constructing(new, 2, 1)))
    replace(np.matrixlib.defmatrix, "_convert_from_string", lambda parse: lambda data: operand(parse(data)))
    set_on_type(ndarray, "__init__", _initialize)
    for code in "ilqILQ":
        owner = type(np.dtype(code))
        for name in ("__eq__", "__ne__"):
            set_on_type(owner, name, _comparing(getattr(np.dtype, name)))

    replace(np.iinfo, "__init__", _for_script(lambda method: wrap.with_dtype(method, 1)))
    replace(np.memmap, "__new__", _for_script(lambda method: wrap.with_dtype(method, 2)))
    replace(np.recarray, "__new__", _for_script(lambda method: wrap.with_dtype(method, 2)))
    replace(np.poly1d, "__init__", _for_script(lambda method: wrap.with_operands(method, 1, 2)))
    replace(np.vectorize, "__init__", _for_script(_vectorize))
    replace(np.vectorize, "_vectorize_call", _vectorized_call)
    for maker in (np.mgrid, np.r_):
        replace(type(maker).__base__, "__getitem__", _with_wide_slices)
