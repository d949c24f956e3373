"""pandas. Its columns of integers have 64 bits already, but for those whose type it leaves to numpy.

What becomes a column is corrected for every caller, since pandas itself calls these for `agg("cumsum")` and the like.
Positions are corrected only for the script, since pandas passes them to compiled code.
"""

import functools
from collections.abc import Iterator
from typing import Any

from . import wrappers as wrap
from .attributes import replace, split_method, split_module, stand_in
from .values import ACCUMULATORS, made_from, native_dtype, ndarray, np, operand, widened
from .wrappers import Function


def adapt_dtypes(module: Any) -> None:
    """Nearly every dtype that pandas is given goes through these, which the rest of it imports by name."""
    for name in ("pandas_dtype", "_get_dtype"):
        replace(module, name, lambda resolve: wrap.with_dtype(resolve, 0))


def _accumulator(values: Any) -> Any:
    wide = ACCUMULATORS.get(values.dtype.char) if isinstance(values, ndarray) else None
    return values.astype(wide) if wide else values


def _accumulating(function: Function) -> Function:
    return lambda values, *args, **options: function(_accumulator(values), *args, **options)


def _cumulative(accumulate: Function) -> Function:
    def call(values: Any, accum_func: Function, **options: Any) -> Any:
        return accumulate(
            _accumulator(values) if accum_func in (np.cumsum, np.cumprod) else values, accum_func, **options
        )

    return call


def _with_range(apply: Function) -> Function:
    return lambda self, other, op: apply(self, operand(other) if type(other) is range else other, op)


def _finding_dtype(convert: Function) -> Function:
    def call(values: Any, dtype: Any = None) -> Any:
        result = convert(values, dtype)
        return made_from(values, result) if dtype is None and isinstance(result, ndarray) else result

    return call


def _indexing_first(function: Function) -> Function:
    def call(*args: Any, **options: Any) -> Any:
        codes, *rest = function(*args, **options)
        return widened(codes), *rest

    return call


def _to_records(convert: Function) -> Function:
    return lambda self, index=True, column_dtypes=None, index_dtypes=None: convert(
        self, index, native_dtype(column_dtypes), native_dtype(index_dtypes)
    )


_POSITIONS = """argmax argmin argsort searchsorted get_indexer get_indexer_for get_indexer_non_unique get_locs
    slice_locs get_slice_bound asof_locs indexer_at_time indexer_between_time slice_indexer"""
_METHODS: dict[str, Any] = dict.fromkeys(_POSITIONS.split(), wrap.indexing) | {
    "factorize": _indexing_first,
    "get_loc_level": _indexing_first,
    "to_numpy": functools.partial(wrap.with_dtype, at=1),
    "view": functools.partial(wrap.with_dtype, at=1),
    "to_records": _to_records,
}


def _family(base: type) -> Iterator[type]:
    yield base
    for subclass in base.__subclasses__():
        yield from _family(subclass)


def adapt(pandas: Any) -> None:
    core = pandas.core
    replace(core.nanops, "nanprod", _accumulating)
    replace(core.nanops, "na_accum_func", _cumulative)
    for name in ("sum", "prod"):
        replace(core.array_algos.masked_reductions, name, _accumulating)
        replace(core.array_algos.masked_accumulations, f"cum{name}", _accumulating)
    # It reads this only to choose the type of a sum that is missing.
    core.arrays.masked.IS64 = True
    replace(core.base.IndexOpsMixin, "_arith_method", _with_range)
    replace(core.common, "asarray_tuplesafe", _finding_dtype)
    replace(core.reshape.tile, "_bins_to_cuts", _indexing_first)
    for owner in (pandas.Series, pandas.DataFrame):
        for name in ("dot", "__rmatmul__"):
            replace(owner, name, functools.partial(wrap.with_operands, start=1, stop=2))

    bases = (core.base.IndexOpsMixin, pandas.api.extensions.ExtensionArray, pandas.DataFrame, pandas.Timedelta.__base__)
    for owner in dict.fromkeys(owner for base in bases for owner in _family(base)):
        for name, adapt_method in _METHODS.items():
            split_method(owner, name, adapt_method)
        if issubclass(owner, pandas.Index):
            for name in ("join", "reindex", "sort_values", "sortlevel"):
                split_method(owner, name, wrap.indexing_after_first)
    for owner in (pandas.IntervalIndex, pandas.MultiIndex):
        split_method(owner, "get_loc", wrap.indexing)
    split_module(pandas, {"factorize": stand_in(pandas.factorize, _indexing_first(pandas.factorize))})
