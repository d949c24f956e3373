"""The global generators of `random` and numpy. Each cell finds them fresh, unless its code has chosen their seed."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

# The names of the modules whose generator the code has seeded.
chosen: set[str] = set()
_seed_numpy: Callable[[object], None] | None = None


def note(module: str, seed: object) -> None:
    chosen.discard(module) if seed is None else chosen.add(module)


def adapt_numpy(mtrand: ModuleType) -> None:
    """`compat/data.py` does the same for `random`."""
    global _seed_numpy
    _seed_numpy = mtrand.seed

    def noting(name: str, function: Any) -> object:
        @wraps(function)
        def call(*args: object, **options: object) -> None:
            function(*args, **options)
            note("numpy", next(iter((*args, *options.values())), None))

        # So it can be pickled, as a pool's initializer is.
        call.__module__, call.__qualname__ = "numpy.random", name
        return call

    for name in ("seed", "set_state", "set_bit_generator"):
        if hasattr(mtrand, name):
            setattr(mtrand, name, noting(name, getattr(mtrand, name)))


def renew_numpy() -> None:
    if _seed_numpy and "numpy" not in chosen and "numpy.random.mtrand" in sys.modules:
        _seed_numpy(sys.modules["numpy"].frombuffer(os.urandom(16), "u4"))
