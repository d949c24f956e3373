"""WebAssembly has no floating-point status flags, so numpy never learns of a division by zero or an overflow."""

import functools
import sys
from types import SimpleNamespace
from typing import Any

from ..integers.attributes import split_module, stand_in
from ..integers.callers import is_own

_KINDS = ("all", "divide", "over", "under", "invalid")


def _check(modes: dict[str, object]) -> None:
    for kind in _KINDS:
        if modes.get(kind) in ("raise", "call", "log", "print"):
            raise NotImplementedError(
                f"numpy cannot honour {kind}={modes[kind]!r} in the sandbox, because WebAssembly does not report "
                "floating-point errors. Test the result with np.isfinite instead."
            )


def _reporting(numpy: Any, routine: Any, passes_nan: bool) -> Any:
    """A routine that fails fills its results with NaN, and sets the flag that `numpy.linalg` raises its errors from."""

    def call(*args: Any, **options: Any) -> Any:
        results = routine(*args, **options)
        first = results[0] if isinstance(results, tuple) else results
        if (is_nan := first != first).any() and numpy.geterr()["invalid"] == "call":
            failed = is_nan.all(tuple(range(args[0].ndim - 2, is_nan.ndim)))
            if passes_nan:
                failed = failed & numpy.isfinite(args[0]).all((-2, -1))
                if len(args) > 1 and not numpy.isfinite(args[1]).all():
                    failed = failed & (numpy.linalg.slogdet(args[0]).sign == 0)
            if failed.any():
                numpy.geterrcall()("invalid value", 8)
        return results

    return call


def report_linalg_failures(numpy: Any) -> None:
    """Otherwise the inverse of a singular matrix would be NaN, where it should raise `LinAlgError`."""
    linalg = numpy.linalg._linalg
    routines = dict(vars(linalg._umath_linalg))
    for name, routine in routines.items():
        if name.startswith(("inv", "solve", "cholesky", "eig", "svd", "lstsq")):
            routines[name] = _reporting(numpy, routine, passes_nan=not name.startswith(("svd", "lstsq")))
    linalg._umath_linalg = SimpleNamespace(**routines)


def refuse_handlers(numpy: Any) -> None:
    """A script that asks to be told of such errors relies on it. A library only guards a case that it also handles."""
    initialize, set_modes = numpy.errstate.__init__, numpy.seterr

    @functools.wraps(initialize)
    def errstate(self: object, **modes: object) -> None:
        if is_own(sys._getframe(1)):
            _check(modes)
        initialize(self, **modes)

    def seterr(*args: object, **modes: object) -> object:
        _check(dict(zip(_KINDS, args, strict=False)) | modes)
        return set_modes(*args, **modes)

    numpy.errstate.__init__ = errstate
    split_module(numpy, {"seterr": stand_in(set_modes, seterr)})
