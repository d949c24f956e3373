"""The ways in which a function of numpy's comes to use the default integer, each with the wrapper that corrects it.

A position counts `self`, so one wrapper serves a function and the method of the same name.
"""

import warnings
from collections.abc import Callable
from typing import Any

from .values import (
    ACCUMULATORS,
    BOOL,
    INT64,
    SEQUENCES,
    DType,
    asarray,
    generic,
    made_from,
    narrowed,
    native_dtype,
    ndarray,
    np,
    operand,
    weak_operands,
    widened,
    widened_fields,
)

type Function = Callable[..., Any]

# The names under which numpy's functions take an operand as a keyword.
_OPERAND_NAMES = frozenset(
    ("a", "b", "v", "m", "x", "y", "p", "A", "ar", "ar1", "ar2", "arr", "ary", "array", "data", "values", "weights")
) | {"prepend", "append"}
_SOURCE_NAMES = {"object", "a", "data", "fill_value", "tup", "arrays"}
_CONVERTIBLE = (int, *SEQUENCES)


def _native_options(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name == "dtype":
            options[name] = native_dtype(value)
        elif name in _OPERAND_NAMES:
            options[name] = operand(value)


def _take_dtype(args: tuple[Any, ...], options: dict[str, Any], at: int) -> tuple[tuple[Any, ...], Any]:
    """Correct the dtype, wherever it was given. Return the arguments, and the dtype or None."""
    if len(args) > at:
        dtype = native_dtype(args[at])
        return (*args[:at], dtype, *args[at + 1 :]), dtype
    if "dtype" not in options:
        return args, None
    dtype = options["dtype"] = native_dtype(options["dtype"])
    return args, dtype


def with_dtype(function: Function, at: int) -> Function:
    """It takes a dtype, as a keyword or at this position."""

    def call(*args: Any, **options: Any) -> Any:
        if options or len(args) > at:
            args, _ = _take_dtype(args, options, at)
        return function(*args, **options)

    return call


def _warn_of_cast() -> None:
    if np.geterr()["invalid"] == "warn":
        warnings.warn("invalid value encountered in cast", RuntimeWarning, stacklevel=3)


def casting(function: Function) -> Function:
    """It converts its first argument. NaN has no integer, which WebAssembly does not report to numpy."""

    def call(*args: Any, **options: Any) -> Any:
        args, _ = _take_dtype(args, options, 1)
        result = function(*args, **options)
        if result.dtype.kind in "iu" and args[0].dtype.kind == "f" and not np.isfinite(asarray(args[0])).all():
            _warn_of_cast()
        return result

    return call


def with_operands(function: Function, start: int = 0, stop: int | None = 1) -> Function:
    """It makes arrays of the arguments at these positions."""

    def call(*args: Any, **options: Any) -> Any:
        if options:
            _native_options(options)
        for value in args[start:stop]:
            if isinstance(value, _CONVERTIBLE):
                rest = () if stop is None else args[stop:]
                return function(*args[:start], *map(operand, args[start:stop]), *rest, **options)
        return function(*args, **options)

    return call


def with_weak_operands(function: Function, start: int, stop: int) -> Function:
    """It combines the arguments at these positions as a ufunc does."""

    def call(*args: Any, **options: Any) -> Any:
        if "dtype" in options:
            options["dtype"] = native_dtype(options["dtype"])
            return function(*args, **options)
        has_int = has_sized = has_other = False
        for value in args[start:stop]:
            kind = type(value)
            if kind is int:
                has_int = True
            elif kind is float or (kind is ndarray and value.dtype is not BOOL):
                has_sized = True
            elif isinstance(value, _CONVERTIBLE):
                has_other = True
        if has_other or (has_int and not has_sized):
            return function(*args[:start], *weak_operands(args[start:stop]), *args[stop:], **options)
        return function(*args, **options) if options else function(*args)

    return call


def choosing(function: Function) -> Function:
    """Its second argument lists operands, which it combines as a ufunc does."""

    def call(a: Any, choices: Any, *args: Any, **options: Any) -> Any:
        if isinstance(choices, SEQUENCES):
            choices = weak_operands(tuple(choices))
        return function(a, choices, *args, **options)

    return call


def constructing(function: Function, dtype_at: int, source_at: int = 0) -> Function:
    """Unless it is given a dtype, it finds one by looking at an argument."""

    def call(*args: Any, **options: Any) -> Any:
        dtype = None
        if options or len(args) > dtype_at:
            args, dtype = _take_dtype(args, options, dtype_at)
        result = function(*args, **options) if options else function(*args)
        if dtype is not None or not isinstance(result, ndarray) or result.dtype.kind not in "iSU":
            return result
        if options.get("out") is not None:
            return result
        if len(args) > source_at:
            return result if result is args[source_at] else made_from(args[source_at], result)
        return made_from([options[name] for name in options.keys() & _SOURCE_NAMES], result)

    return call


def guessing_fields(function: Function, dtype_at: int) -> Function:
    """Unless it is given a dtype or formats, it finds the type of each field from text or from Python's values."""

    def call(*args: Any, **options: Any) -> Any:
        args, dtype = _take_dtype(args, options, dtype_at)
        if "formats" in options:
            options["formats"] = dtype = native_dtype(options["formats"])
        result = function(*args, **options)
        if dtype is not None or (args and isinstance(args[0], ndarray) and args[0].dtype != INT64):
            return result
        return [*map(widened_fields, result)] if type(result) is list else widened_fields(result)

    return call


def accumulating(function: Function, dtype_at: int, operand_at: int = 0) -> Function:
    """It adds up or multiplies booleans and small integers in the default integer, unless it is given a dtype."""
    # An object that has this attribute does the work itself, as a Series does.
    delegate = "__array_ufunc__" if function.__name__ == "reduce" else function.__name__

    def call(*args: Any, **options: Any) -> Any:
        dtype = None
        if options or len(args) > dtype_at:
            args, dtype = _take_dtype(args, options, dtype_at)
        if dtype is not None or (options and options.get("out") is not None):
            return function(*args, **options)
        values: Any = args[operand_at] if len(args) > operand_at else options.get("a", options.get("array"))
        if not isinstance(values, (ndarray, generic)):
            if hasattr(values, delegate) or hasattr(values, "__array_function__"):
                return function(*args, **options)
            if isinstance(values, SEQUENCES) and len(args) > operand_at:
                values = asarray(values)
                args = (*args[:operand_at], values, *args[operand_at + 1 :])
            elif not isinstance(getattr(values, "dtype", None), DType):
                values = asarray(values)
        if wide := ACCUMULATORS.get(values.dtype.char):
            if len(args) > dtype_at:
                return function(*args[:dtype_at], wide, *args[dtype_at + 1 :], **options)
            options["dtype"] = wide
        return function(*args, **options)

    return call


def indexing(function: Function) -> Function:
    """It returns indices or counts."""

    def call(*args: Any, **options: Any) -> Any:
        out = options.get("out")
        if out is None:
            return widened(function(*args, **options))
        if out.dtype != INT64:
            return function(*args, **options)
        out[...] = function(*args, **options | {"out": None})
        return out

    return call


def indexing_after_first(function: Function) -> Function:
    """It returns values, and perhaps their indices or counts after them."""

    def call(*args: Any, **options: Any) -> Any:
        result = function(*args, **options)
        if not isinstance(result, tuple):
            return result
        return getattr(result, "_make", tuple)((result[0], *map(widened, result[1:])))

    return call


def narrowing(function: Function, at: int, name: str) -> Function:
    """It refuses or truncates 64-bit counts or indices, at this position or under this name."""

    def call(*args: Any, **options: Any) -> Any:
        if len(args) > at:
            return function(*args[:at], narrowed(args[at]), *args[at + 1 :], **options)
        if name in options:
            options[name] = narrowed(options[name])
        return function(*args, **options)

    return call
