"""What is known of particular packages: their probes, and what they read as they are imported."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

from ..watching import UNLIKELY_SEED

# Modules, with all below them, whose readings of the clock, randomness or arguments leave nothing that a script sees,
# but for what `_RENEWALS` puts right. Most salt a hash table, as PYTHONHASHSEED would.
_HARMLESS = (
    "dateutil.parser._parser",
    "jiter",
    # It is the first to import `multiprocessing`, which draws a key.
    "joblib.backports",
    "lxml.etree",
    "matplotlib",
    # It notes the time for the head of the code that it generates, which needs a compiler.
    "numpy.f2py.rules",
    "numpy.random.mtrand",
    # It draws the salt with which it notices that a login has changed.
    "openai.lib.bedrock",
    # They draw suffixes that keep the keys of a context apart.
    "opentelemetry.context",
    "opentelemetry.trace.propagation",
    "pandas._libs.tslibs.strptime",
    "pydantic",
    "pydantic_core",
    # It draws the samples that its docstrings show.
    "scipy.stats._new_distributions",
    # Each has a generator as a default argument, which the estimators never leave out.
    "sklearn.ensemble._hist_gradient_boosting.grower",
    "sklearn.ensemble._hist_gradient_boosting.splitting",
)


def numpy_state() -> tuple[bytes, int] | None:
    """That of its global generator, once there is one."""
    if generator := getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None):
        _, key, position, *_ = generator.get_state()
        return key.tobytes(), position
    return None


def may_read(module: str) -> bool:
    return any(f"{module}.".startswith(f"{name}.") for name in _HARMLESS)


def _reseed_numpy(mtrand: Any) -> Callable[[], None]:
    """Filling the generator's state where it lies takes a tenth of the time that `seed` does."""
    from .linker import memory_at

    mtrand._rand.seed(UNLIKELY_SEED)
    generator = mtrand._rand._bit_generator
    key = generator.state["state"]["key"].tobytes()
    whole = memory_at(id(generator), type(generator).__basicsize__)
    state = whole[bytes(whole).index(key) :][: len(key)]
    return lambda: state.__setitem__(slice(None), os.urandom(len(key)))


def _redate_dateutil(parser: Any) -> Callable[[], None]:
    """It reads a year of two digits as the one nearest to today."""
    info = parser.DEFAULTPARSER.info

    def renew() -> None:
        info._year = time.localtime().tm_year
        info._century = info._year // 100 * 100

    return renew


def _choose_backend(matplotlib: Any) -> Callable[[], None]:
    from .plotting import choose_backend

    return lambda: choose_backend(matplotlib)


def _rekey_multiprocessing(_joblib: Any) -> Callable[[], None]:
    process = sys.modules["multiprocessing.process"].current_process()
    return lambda: setattr(process, "authkey", os.urandom(32))


def _default_variables(**defaults: str) -> Callable[[Any], Callable[[], None]]:
    """For a module that sets variables as it is imported, unless they are set."""

    def renew() -> None:
        for name, value in defaults.items():
            os.environ.setdefault(name, value)

    return lambda _module: renew


_RENEWALS = {
    "numpy.random.mtrand": _reseed_numpy,
    "dateutil.parser._parser": _redate_dateutil,
    "matplotlib": _choose_backend,
    "joblib.backports": _rekey_multiprocessing,
    "sklearn": _default_variables(KMP_DUPLICATE_LIB_OK="True", KMP_INIT_AT_FORK="FALSE"),
    "threadpoolctl": _default_variables(KMP_DUPLICATE_LIB_OK="True"),
}
RENEWED_VARIABLES = {b"MPLBACKEND", b"KMP_DUPLICATE_LIB_OK", b"KMP_INIT_AT_FORK"}


def renewals(new: list[str]) -> dict[str, Callable[[], None]]:
    """What each run must do for those of these modules that it imports."""
    return {name: prepare(sys.modules[name]) for name, prepare in _RENEWALS.items() if name in new}
