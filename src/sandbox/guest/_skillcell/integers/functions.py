"""numpy's functions, as a script's own code sees them."""

import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from . import wrappers as wrap
from .attributes import split_module, stand_in
from .values import (
    INT32,
    INT64,
    SEQUENCES,
    asarray,
    int64,
    made_from,
    native_dtype,
    np,
    operand,
    weak_operands,
    widened,
)
from .wrappers import Function

# A position that no call reaches, for a dtype that can only be a keyword.
_KEYWORD = 99


def _arange(arange: Function) -> Function:
    def call(*args: Any, **options: Any) -> Any:
        if len(args) > 3 or options.get("dtype") is not None:
            return wrap.with_dtype(arange, 3)(*args, **options)
        for bound in (*args, *options.values()):
            if not (isinstance(bound, int) and -(2**63) <= bound < 2**63):
                return widened(arange(*args, **options))
        return arange(*args, **options, dtype=INT64)

    return call


def _where(where: Function) -> Function:
    choose = wrap.with_weak_operands(where, 1, 3)
    return lambda *args, **options: choose(*args, **options) if options or len(args) > 1 else widened(where(*args))


def _select(select: Function) -> Function:
    def call(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
        *choices, default = weak_operands((*choicelist, default))
        return select(condlist, choices, default)

    return call


def _part(function: Function) -> Function:
    return lambda val: function(val if isinstance(val, int) else operand(val))


def _histogram(histogram: Function) -> Function:
    def call(a: Any, bins: Any = 10, *args: Any, **options: Any) -> Any:
        counts, edges = histogram(a, operand(bins) if isinstance(bins, SEQUENCES) else bins, *args, **options)
        return counts if options.get("weights") is not None else widened(counts), edges

    return call


def _apply_along_axis(apply: Function) -> Function:
    """The first result decides the type of all."""

    def call(func1d: Function, axis: int, arr: Any, *args: Any, **options: Any) -> Any:
        return apply(lambda row: operand(func1d(row, *args, **options)), axis, operand(arr))

    return call


def _promoting(function: Function) -> Function:
    """It computes in the default integer, whatever smaller one it is given."""

    def call(x: Any, *args: Any, **options: Any) -> Any:
        if isinstance(x, np.poly1d):
            return function(x, *args, **options)
        x = asarray(x)
        return function(x.astype(INT64) if x.dtype.char in "?bhilBH" else x, *args, **options)

    return call


def _bmat(bmat: Function) -> Function:
    """A string names the caller's variables."""

    def call(obj: Any, ldict: Any = None, gdict: Any = None) -> Any:
        if gdict is None:
            ldict, gdict = sys._getframe(1).f_locals, sys._getframe(1).f_globals
        return made_from(obj, bmat(obj, ldict, gdict))

    return call


def _indices(indices: Function) -> Function:
    return lambda dimensions, dtype=int, sparse=False: indices(dimensions, native_dtype(dtype), sparse)


def _on_dtypes(function: Function) -> Function:
    return lambda *args, **options: function(*map(native_dtype, args), **options)


def _result_type(result_type: Function) -> Function:
    def call(*args: Any) -> Any:
        result = result_type(*map(native_dtype, args))
        sized = [native_dtype(arg) for arg in args if not isinstance(arg, int)]
        return INT64 if result == INT32 and result_type(bool, *sized).kind == "b" else result

    return call


def _each_operand(function: Function) -> Function:
    return lambda arrays, *args, **options: function([*map(operand, arrays)], *args, **options)


def _einsum(einsum: Function) -> Function:
    """Without a string of subscripts, every other argument is a list of axes."""

    def call(*args: Any, **options: Any) -> Any:
        step = 1 if args and isinstance(args[0], str) else 2
        places = range(0, len(args) - step + 1, step)
        return einsum(*(operand(arg) if at in places else arg for at, arg in enumerate(args)), **options)

    return wrap.with_dtype(call, _KEYWORD)


def _using(wrapper: Callable[..., Function], *settings: Any) -> Callable[[Function], Function]:
    return lambda function: wrapper(function, *settings)


# Each wrapper, and the functions that need it, by the names that `numpy` and its submodules share. Where a function
# needs several, the later ones go round the earlier.
_WRAPPERS: list[tuple[Callable[[Function], Function], str]] = [
    (_using(wrap.constructing, 1), "array asarray asanyarray ascontiguousarray asfortranarray asarray_chkfinite"),
    (_using(wrap.constructing, 1), "require asmatrix"),
    (_using(wrap.constructing, 2, 1), "full"),
    (_using(wrap.constructing, _KEYWORD), "concatenate concat stack hstack vstack dstack column_stack row_stack"),
    (_using(wrap.constructing, _KEYWORD), "block"),
    (_using(wrap.with_dtype, 0), "dtype"),
    (wrap.casting, "astype"),
    (_using(wrap.with_dtype, 1), "zeros ones empty identity zeros_like ones_like empty_like masked_all"),
    (_using(wrap.with_dtype, 1), "fromiter fromstring frombuffer fromfile loadtxt"),
    (_using(wrap.with_dtype, 2), "full_like fromregex mean std var nanmean nanstd nanvar"),
    (_using(wrap.with_dtype, 3), "eye tri"),
    (_using(wrap.with_dtype, 4), "geomspace"),
    (_using(wrap.with_dtype, 5), "linspace logspace"),
    (_using(wrap.with_dtype, _KEYWORD), "fromfunction"),
    (_using(wrap.guessing_fields, 1), "fromrecords"),
    (_on_dtypes, "issubdtype can_cast promote_types"),
    (_result_type, "result_type"),
    (_using(wrap.accumulating, 2), "sum prod product cumsum cumprod nansum nanprod nancumsum nancumprod"),
    (_using(wrap.accumulating, 4), "trace"),
    (_using(wrap.accumulating, _KEYWORD), "cumulative_sum cumulative_prod"),
    (_using(wrap.narrowing, 0, "x"), "bincount"),
    (_using(wrap.narrowing, 1, "indices"), "take"),
    (
        wrap.indexing,
        """argsort argpartition argmax argmin nanargmax nanargmin argwhere nonzero flatnonzero count_nonzero lexsort
        searchsorted digitize bincount unravel_index ravel_multi_index diag_indices diag_indices_from tril_indices
        tril_indices_from triu_indices triu_indices_from mask_indices matrix_rank count count_masked
        flatnotmasked_edges notmasked_edges clump_masked clump_unmasked str_len find rfind index rindex""",
    ),
    (wrap.indexing_after_first, "unique unique_all unique_counts unique_inverse intersect1d"),
    (_arange, "arange"),
    (_bmat, "bmat"),
    (_indices, "indices"),
    (_where, "where"),
    (_select, "select"),
    (wrap.choosing, "choose"),
    (_part, "real imag"),
    (_histogram, "histogram"),
    (_apply_along_axis, "apply_along_axis"),
    (_promoting, "vander polyder"),
    (_einsum, "einsum"),
    (_each_operand, "multi_dot"),
    (_using(wrap.with_weak_operands, 0, 3), "clip"),
    (
        wrap.with_operands,
        """amax amin max min nanmax nanmin ptp sort partition unique unique_all unique_counts unique_inverse
        unique_values copy ravel reshape resize squeeze expand_dims transpose permute_dims matrix_transpose swapaxes
        moveaxis rollaxis flip fliplr flipud roll rot90 tile repeat pad delete insert take take_along_axis
        split array_split hsplit vsplit dsplit broadcast_to sliding_window_view diag diagflat diagonal tril triu diff
        ediff1d round round_ around fix real_if_close nan_to_num zeros_like ones_like empty_like full_like
        percentile quantile nanpercentile nanquantile histogram piecewise polyint matrix_power masked_equal
        masked_not_equal masked_greater masked_greater_equal masked_less masked_less_equal masked_inside
        masked_outside masked_invalid masked_values fix_invalid filled getdata compressed masked_object
        masked_all_like mask_rows mask_cols mask_rowcols compress_rows compress_cols compress_rowcols compress_nd
        harden_mask soften_mask maximum_fill_value minimum_fill_value min_scalar_type unwrap""",
    ),
    (
        _using(wrap.with_operands, 0, 2),
        """dot vdot inner outer kron cross tensordot matmul vecdot convolve correlate append union1d intersect1d
        setdiff1d setxor1d polyval polyadd polysub polymul trapezoid innerproduct outerproduct
        power histogram_bin_edges""",
    ),
    (_using(wrap.with_operands, 1, 2), "compress extract masked_where apply_over_axes"),
    (_using(wrap.with_operands, 0, None), "atleast_1d atleast_2d atleast_3d meshgrid broadcast_arrays ix_"),
]
# numpy.ma has functions where numpy has ufuncs.
_MASKED_UFUNCS = """abs absolute negative add subtract multiply floor_divide remainder mod fmod power maximum minimum
    bitwise_and bitwise_or bitwise_xor left_shift right_shift ceil floor conjugate"""
_SIZED_BY_MACHINE: dict[str, Any] = {"int_": int64, "intp": int64, "long": int64}
_SIZED_BY_MACHINE |= dict.fromkeys(("uint", "uintp", "ulong"), np.uint64)


def _ufunc(ufunc: Any) -> object:
    methods = {"outer": wrap.with_operands(ufunc.outer, 0, 2)}
    for name, dtype_at in (("reduce", 2), ("accumulate", 2), ("reduceat", 3)):
        method = getattr(ufunc, name)
        accumulates = ufunc in (np.add, np.multiply)
        methods[name] = wrap.with_operands((wrap.accumulating if accumulates else wrap.with_dtype)(method, dtype_at))
    return stand_in(ufunc, wrap.with_weak_operands(ufunc, 0, ufunc.nin), **methods)


def _genfromtxt(genfromtxt: Function) -> Function:
    guess = wrap.guessing_fields(genfromtxt, 1)
    return lambda fname, dtype=float, *args, **options: guess(fname, dtype, *args, **options)


def _own_values(module: ModuleType) -> Iterator[tuple[str, object]]:
    namespace = vars(module)
    replacements: dict[str, Function] = {}
    for wrapper, names in [*_WRAPPERS, (_genfromtxt, "genfromtxt")]:
        for name in namespace.keys() & names.split():
            replacements[name] = wrapper(replacements.get(name, namespace[name]))
    if module.__name__ == "numpy.ma":
        replacements |= {name: wrap.with_operands(namespace[name], 0, 2) for name in _MASKED_UFUNCS.split()}
    elif module.__name__ == "numpy.rec":
        replacements["array"] = wrap.guessing_fields(namespace["array"], 1)
        replacements["fromarrays"] = _each_operand(wrap.with_dtype(namespace["fromarrays"], 1))
    for name, value in namespace.items():
        if isinstance(value, np.ufunc) and any(loop.endswith("q") for loop in value.types):
            yield name, _ufunc(value)
        elif name in replacements:
            yield name, stand_in(value, replacements[name])
        elif name in _SIZED_BY_MACHINE:
            yield name, _SIZED_BY_MACHINE[name]


def adapt(module: ModuleType) -> None:
    split_module(module, dict(_own_values(module)))
