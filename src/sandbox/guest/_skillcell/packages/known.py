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
    "lxml.etree",
    "matplotlib",
    "numpy.random.mtrand",
    "pandas._libs.tslibs.strptime",
    "pydantic",
    "pydantic_core",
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

    mtrand.seed(UNLIKELY_SEED)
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
    def renew() -> None:
        if backend := os.environ.get("MPLBACKEND"):
            matplotlib.rcParams["backend"] = backend

    return renew


_RENEWALS = {
    "numpy.random.mtrand": _reseed_numpy,
    "dateutil.parser._parser": _redate_dateutil,
    "matplotlib": _choose_backend,
}
RENEWED_VARIABLES = {b"MPLBACKEND"}


def renewals(new: list[str]) -> dict[str, Callable[[], None]]:
    """What each run must do for those of these modules that it imports."""
    return {name: prepare(sys.modules[name]) for name, prepare in _RENEWALS.items() if name in new}
