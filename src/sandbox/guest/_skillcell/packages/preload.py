"""Imports a package, or some of the stdlib, for a checkpoint that many scripts share."""

import gc
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import ahead, collector, packages, preloaded, watching
from ..imports import forget_misses
from ..preloaded import PACKAGES, STDLIB
from . import known, warmup

_environ: Any = os.environ


class _Package:
    """What importing it did besides loading modules, and what it looked for. It is revealed only where that holds."""

    def __init__(self) -> None:
        self.sought: set[str] = set()
        self.variables: set[bytes] = set()
        self.environment: dict[bytes, bytes] = {}
        self.filters: list[Any] = []

    def find_spec(self, fullname: str, path: object, target: object = None, /) -> None:
        if path is None:
            self.sought.add(fullname)

    def reveal(self) -> bool:
        if ahead.running:
            ahead.variables.update(self.variables)
        changed = {name for name, _ in dict.items(_environ._data) ^ self.environment.items()}
        if changed & self.variables or (changed and watching.EVERY_VARIABLE in self.variables):
            return False
        if self.sought and preloaded.is_shadowed(self.sought, anywhere=True):
            return False
        filters: Any = warnings.filters
        filters[:] = [*self.filters, *(entry for entry in filters if entry not in self.filters)]
        vars(warnings)["_filters_mutated"]()
        return True


class _Watch:
    """Follows the modules of wheels as they load, to excuse the readings of those that are known."""

    def __init__(self) -> None:
        self.importing: list[str] = []
        self.numpy = known.numpy_state()

    def observe(self, name: str, entering: bool) -> None:
        self.importing.append(name) if entering else self.importing.pop()
        ahead.excuse(not self.importing or known.may_read(self.importing[-1]))
        numpy = known.numpy_state()
        if self.numpy not in (None, numpy):
            ahead.private()
        self.numpy = numpy


def prepare(modules: tuple[str, ...]) -> Callable[[], object]:
    """Return the steps of the imports. Afterwards all that they loaded is hidden, until a script imports it."""
    visible, path, filters = set(sys.modules), list(sys.path), list(warnings.filters)
    waiting = dict(preloaded.packages)
    sys.path[:] = [STDLIB, PACKAGES]
    sys.path_importer_cache.pop(PACKAGES, None)
    # A script comes to this package only after the ones that are loaded already.
    preloaded.postponed = []
    for name in waiting:
        __import__(name)
    earlier_filters, exercised = list(warnings.filters), set(sys.modules)
    package, watch, holders = _Package(), _Watch(), _holders_of_buffers()
    packages.observe = watch.observe
    sys.meta_path.append(package)
    preloaded.start_recording()

    def load(module: str) -> None:
        __import__(module)
        ahead.excuse(True)
        warmup.exercise(exercised)
        ahead.excuse(False)

    def check() -> None:
        is_intact = sys.path == [STDLIB, PACKAGES] and preloaded.is_recording() and preloaded.has_usual_finders()
        # The script has not begun, so a package that looks at it, or drops its filters, would find something else.
        if not is_intact or preloaded.has_imported("__main__") or not set(earlier_filters) <= set(warnings.filters):
            ahead.private()
        # With this variable the standard streams get other buffers than the one that a module has kept.
        if _holders_of_buffers() != holders:
            ahead.variables.add(b"PYTHONUNBUFFERED")

    def end() -> None:
        packages.observe, preloaded.postponed = None, None
        sys.meta_path.remove(package)
        new = [name for name in sys.modules if name not in preloaded.brings and name not in visible]
        own = [name for name in new if not preloaded.is_standard(name)]
        if own:
            _describe(package, earlier_filters)
            waiting[own[0]] = package.reveal
            preloaded.renewals.update(known.renewals(new))
        preloaded.hide([name for name in sys.modules if name not in visible])
        _restore(path, filters)
        preloaded.packages.update(waiting)

    return ahead.steps([partial(load, module) for module in modules], check, end)


def _holders_of_buffers() -> list[int]:
    return [sys.getrefcount(stream.buffer) for stream in (sys.__stdout__, sys.__stderr__) if stream]


def _describe(package: _Package, earlier_filters: list[Any]) -> None:
    linker = vars(packages).get("linker")
    ahead.variables.update(linker.variable_names if linker else ())
    ahead.variables.difference_update(known.RENEWED_VARIABLES)
    package.variables, package.environment = set(ahead.variables), dict(_environ._data)
    package.filters = [entry for entry in warnings.filters if entry not in earlier_filters]


def _restore(path: list[str], filters: list[Any]) -> None:
    sys.path[:] = path
    vars(warnings)["filters"][:] = filters
    vars(warnings)["_filters_mutated"]()
    forget_misses()
    gc.collect()
    collector.freeze()
