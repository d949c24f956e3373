"""Turns the arguments and results of numpy's functions into what a 64-bit numpy would have made of them."""

import re
from collections import UserList, deque
from typing import Any

np: Any = __import__("numpy")

# Taken once: each lookup on `numpy` costs a check of who is asking.
ndarray, generic, int64, asarray, DType = np.ndarray, np.generic, np.int64, np.asarray, np.dtype
BOOL, INT32, INT64, UINT64 = map(DType, (bool, np.int32, np.int64, np.uint64))
SEQUENCES: Any = (list, tuple, range, deque, UserList)
# The type in which numpy adds up or multiplies the smaller integers, by their codes.
ACCUMULATORS = dict.fromkeys("?bhil", INT64) | dict.fromkeys("BHIL", UINT64)

_SIZED_BY_MACHINE: dict[str, str] = dict.fromkeys(("int", "int_", "intp", "long", "l", "p", "n"), "i8")
_SIZED_BY_MACHINE |= dict.fromkeys(("uint", "uintp", "ulong", "L", "P", "N"), "u8")
_TYPE_NAME = re.compile(r"(?<![A-Za-z\[])[A-Za-z_]+(?![\w\[])")
# How many characters numpy allows for a 64-bit integer, in an array of strings.
_DIGITS = 21


def native_dtype(spec: Any) -> Any:
    """Anything that names a dtype, with 64 bits wherever it leaves an integer's size to the machine."""
    if spec is int:
        return int64
    kind = type(spec)
    if kind is str:
        if spec.isalnum() and not spec[0].isdigit():
            return _SIZED_BY_MACHINE.get(spec, spec)
        return _TYPE_NAME.sub(lambda name: _SIZED_BY_MACHINE.get(name[0], name[0]), spec)
    if kind is tuple:
        return tuple(map(native_dtype, spec))
    if kind is list:
        return [(*one[:1], *native_dtype(one[1:])) if type(one) is tuple else native_dtype(one) for one in spec]
    if kind is dict:
        if "formats" in spec and "names" in spec:
            return {**spec, "formats": [*map(native_dtype, spec["formats"])]}
        return {name: native_dtype(field) for name, field in spec.items()}
    return spec


def has_python_int(value: Any) -> bool:
    """Whether numpy, making an array of this, meets an integer that has no size of its own."""
    if isinstance(value, int):
        return type(value) is not bool
    if not isinstance(value, SEQUENCES) and (
        isinstance(value, str | dict)
        or not hasattr(value, "__getitem__")
        or any(hasattr(value, name) for name in ("__array__", "__array_interface__", "__buffer__"))
    ):
        return False
    return any(map(has_python_int, value))


def made_from(source: Any, array: Any) -> Any:
    """Correct an array whose dtype numpy has found by looking at `source`."""
    dtype = array.dtype
    kind = dtype.kind
    if kind == "i" and dtype.itemsize == 4:
        return array.astype(INT64) if has_python_int(source) else array
    if kind in "SU" and 11 <= int(dtype.str[2:]) < _DIGITS and has_python_int(source):
        return array.astype(f"{kind}{_DIGITS}")
    return array


def operand(value: Any) -> Any:
    """What a function is about to make an array of. Anything that holds no Python integers is left as it is."""
    if not isinstance(value, SEQUENCES):
        fits = isinstance(value, int) and type(value) is not bool and -(2**63) <= value < 2**63
        return int64(value) if fits else value
    first = value
    while isinstance(first, SEQUENCES) and first:
        first = first[0]
    if isinstance(first, float | str) or not has_python_int(value):
        return value
    try:
        return made_from(value, asarray(value))
    except ValueError:
        # It is ragged, which some functions allow.
        return value


def weak_operands(values: tuple[Any, ...]) -> list[Any]:
    """Operands among which a Python integer takes the type of the others, and is 64-bit only if they have none."""
    converted = [operand(value) if isinstance(value, SEQUENCES) else value for value in values]
    for value in converted:
        if not (isinstance(value, int) or value is None or _is_boolean(value)):
            return converted
    return [*map(operand, converted)]


def _is_boolean(value: Any) -> bool:
    if isinstance(value, SEQUENCES):
        return all(map(_is_boolean, value))
    if hasattr(value, "columns"):
        return all(dtype.kind == "b" for dtype in value.dtypes)
    return type(value) is bool or getattr(getattr(value, "dtype", None), "kind", "") == "b"


def widened(result: Any) -> Any:
    """A result in which each 32-bit integer is of the default type: an index or a count."""
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)(map(widened, result))
    if type(result) is slice:
        return slice(*widened((result.start, result.stop, result.step)))
    if type(result) is list:
        return [*map(widened, result)]
    dtype = getattr(result, "dtype", None)
    return result.astype(INT64) if type(dtype) is type(INT32) else result


def widened_fields(array: Any) -> Any:
    """An array whose fields got their types from Python's values."""
    names = array.dtype.names
    if not names:
        return widened(array)
    fields = [(name, INT64 if array.dtype[name] == INT32 else array.dtype[name]) for name in names]
    return array.astype((array.dtype.type, fields))


def narrowed(counts: Any) -> Any:
    """Counts or indices, for a function that takes only 32-bit ones."""
    dtype: Any = getattr(counts, "dtype", None)
    if not isinstance(dtype, DType) or dtype.kind not in "iu" or np.can_cast(dtype, INT32):
        return counts
    wide = asarray(counts)
    narrow = wide.astype(INT32)
    if (narrow != wide).any():
        raise OverflowError(f"{wide[narrow != wide][0]} is too large for a count or an index: the sandbox's are 32-bit")
    return narrow
