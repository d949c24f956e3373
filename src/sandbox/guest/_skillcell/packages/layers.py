"""Makes a layer, and decides in each run whether it is what importing would have given.

An import may depend on things that differ between runs. Those that can be compared are noted, and a run in which one
differs goes without the layer. An import that reads the clock, randomness or the arguments makes no layer at all,
unless `known.py` says how that is made good.
"""

import builtins
import gc
import json
import os
import posix
import random
import sys
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from .. import collector, host, packages, watching
from ..imports import forget_misses
from . import ROOT, known, warmup

_STDLIB = os.path.dirname(os.__file__)
_environ: Any = os.environ
_import = builtins.__import__
_sys_attribute = vars(sys)["__getattr__"]


class Layer:
    def __init__(self) -> None:
        # Taken out of `sys.modules` until the script comes to import one of them.
        self.hidden: dict[str, ModuleType] = {}
        # The top-level modules that were looked for, the variables that were read, and the files that were not there.
        self.sought: set[str] = set()
        self.variables: set[bytes] = {b"TZ"}
        self.absent: dict[str, set[str]] = {}
        self.knows_folder = False
        self.unfound: set[str] = set()
        self.environment: dict[bytes, bytes] = dict(_environ._data)
        self.renewals: list[Callable[[], None]] = []
        self.tops: set[str] = set()
        # What a script may change before it comes to the import: the stdlib's modules that were used, each with its
        # functions and classes, and the settings of warnings and logging.
        self.borrowed: list[tuple[str, ModuleType, dict[str, Any]]] = []
        self.settings: object = None

    def show(self) -> None:
        sys.modules.update(self.hidden)
        packages._entered.update(self.tops)

    def hide(self) -> None:
        for name in self.hidden:
            sys.modules.pop(name, None)
        packages._entered.difference_update(self.tops)

    def begin(self, shown: bool) -> None:
        try:
            holds = self.holds() and (shown or self.is_untouched())
        except OSError:
            holds = False
        if not holds:
            host.request("decline")
        if not shown:
            self.show()
        for renew in self.renewals:
            renew()

    def borrow(self, used: set[str]) -> None:
        self.settings = _settings() if used else None
        for name in sorted(used):
            module = sys.modules.get(name)
            if name.partition(".")[0] in sys.stdlib_module_names and isinstance(module, ModuleType):
                parts = {key: value for key, value in vars(module).items() if callable(value) and key[:1] != "_"}
                self.borrowed.append((name, module, parts))

    def is_untouched(self) -> bool:
        return (self.settings is None or self.settings == _settings()) and all(
            sys.modules.get(name) is module and parts.items() <= vars(module).items()
            for name, module, parts in self.borrowed
        )

    def holds(self) -> bool:
        if _environ._data != self.environment:
            changed = {name for name, _ in _environ._data.items() ^ self.environment.items()}
            if os.environ.get("TZ") == "UTC":
                changed.discard(b"TZ")
            if changed & self.variables or watching.EVERY_VARIABLE in self.variables:
                return False
        if any(sys.modules.get(name, module) is not module for name, module in self.hidden.items()):
            return False
        if (
            sys.stdout is not sys.__stdout__
            or sys.stderr is not sys.__stderr__
            or not self.unfound.isdisjoint(sys.modules)
        ):
            return False
        for folder, names in self.absent.items():
            # A name in /work may have been a relative one.
            found = os.listdir(folder) + (os.listdir() if folder == "/work" else [])
            if not names.isdisjoint(found) or (found and "." in names):
                return False
        if self.knows_folder and os.getcwd() != "/work":
            return False
        return not any(map(self._is_shadowed, self._names_beside()))

    def _names_beside(self) -> Iterator[str]:
        """What the other folders on the path hold, of the modules that an import may have used."""
        for folder in sys.path:
            if folder not in (_STDLIB, ROOT):
                try:
                    entries = os.listdir(folder or ".")
                except OSError:
                    continue
                for entry in entries:
                    if (name := entry.partition(".")[0]) in self.sought or name in sys.stdlib_module_names:
                        yield name

    def _is_shadowed(self, name: str) -> bool:
        spec = PathFinder.find_spec(name)
        if spec is None or spec.origin is None:
            return spec is not None and name in self.sought
        return not spec.origin.startswith((f"{ROOT}/", f"{_STDLIB}/"))


def _logging() -> object:
    root = getattr(sys.modules.get("logging"), "root", None)
    return (root.level, *root.handlers) if root else None


def _settings() -> object:
    return _logging(), [entry for entry in warnings.filters if entry[0] != "ignore"]


class _Watch:
    """Stands in for the things that an import may read, while a layer is made."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.spoilt = False
        self.importing: list[str] = []
        self.readings = _seen()["readings"]
        self.numpy = known.numpy_state()
        # What the wheels' own code imported, but for the packages that are known to be self-contained.
        self.used: set[str] = set()

    def importer(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if (
            self.importing
            and not (level or known.is_self_contained(self.importing[0]))
            and str((globals or {}).get("__file__", ROOT)).startswith(ROOT)
        ):
            self.used.update([name], (f"{name}.{part}" for part in fromlist or ()))
        return _import(name, globals, locals, fromlist, level)

    @contextmanager
    def installed(self) -> Generator[None]:
        path = list(sys.path)
        stand_ins: list[tuple[Any, str, object]] = [
            (packages, "observe", self.observe),
            (host, "seed", self),
            (builtins, "__import__", self.importer),
            (os, "getcwd", self.getcwd),
            (sys, "__getattr__", self.argv),
        ]
        arguments = {name: sys.__dict__.pop(name) for name in ("argv", "orig_argv")}
        sys.meta_path.insert(0, self)
        sys.path[:] = [_STDLIB, ROOT]
        sys.path_importer_cache.pop(ROOT, None)
        with ExitStack() as stack:
            stack.enter_context(watching.noting_variables(self.layer.variables))
            for stand_in in stand_ins:
                stack.enter_context(watching.replaced(*stand_in))
            yield
        sys.path[:] = path
        sys.meta_path.remove(self)
        sys.__dict__.update(arguments)

    def note_reading(self) -> None:
        """It belongs to the innermost module that is being imported. With none, it is an exercise's."""
        self.spoilt |= bool(self.importing) and not known.may_read(self.importing[-1])

    def observe(self, name: str, entering: bool) -> None:
        readings = _seen()["readings"]
        if readings != self.readings:
            self.note_reading()
        self.readings = readings
        numpy = known.numpy_state()
        self.spoilt |= self.numpy not in (None, numpy)
        self.numpy = numpy
        if entering:
            self.importing.append(name)
        else:
            self.importing.pop()

    def find_spec(self, fullname: str, path: object, target: object = None, /) -> None:
        self.layer.sought.add(fullname.partition(".")[0])

    def __format__(self, _spec: str) -> str:
        """As `host.seed`, for a generator that is not seeded."""
        self.note_reading()
        return "0"

    def __lshift__(self, _bits: int) -> int:
        """As `host.seed`, for a child, which only a run can have."""
        self.spoilt = True
        return 0

    def argv(self, name: str) -> object:
        if name not in ("argv", "orig_argv"):
            return _sys_attribute(name)
        self.note_reading()
        return [""]

    def getcwd(self) -> str:
        self.layer.knows_folder = True
        return posix.getcwd()


def _seen() -> Any:
    return json.loads(host.request("seen"))


def make(imports: tuple[str, ...]) -> int:
    """Return how many of the imports can be kept. The host keeps this interpreter only if that is all of them."""
    earlier = list(packages.pending)
    packages.pending.clear()
    for layer in earlier:
        layer.show()
    before, entered = set(sys.modules), set(packages._entered)
    layer = Layer()
    watch = _Watch(layer)
    unseeded = random.getstate()
    random.seed(watching.UNLIKELY_SEED)
    state, exercised, logging = random.getstate(), set(before), _logging()
    with watch.installed():
        for done, (module, *names) in enumerate(map(str.split, imports)):
            try:
                __import__(module, fromlist=names)
                warmup.exercise(exercised)
                sys.stdout.flush()
                sys.stderr.flush()
            except BaseException:
                return done
            changed = random.getstate() != state or sys.path != [_STDLIB, ROOT] or b"TZ" in _environ._data
            changed |= _logging() != logging or builtins.__import__ != watch.importer
            # By the time that a script comes to this layer, it may have changed an earlier one's packages.
            depends = any(name.partition(".")[0] in ("__main__", *entered) for name in watch.used)
            if watch.spoilt or changed or depends or _seen()["traces"]:
                return done

    random.setstate(unseeded)
    layer.borrow(watch.used)
    layer.environment = dict(_environ._data)
    with suppress(KeyError):
        layer.variables |= sys.modules[f"{__package__}.linker"].variable_names
    layer.variables -= known.RENEWED_VARIABLES
    for folder, _, name in (path.rpartition("/") for path in _seen()["absent"]):
        layer.absent.setdefault(folder, set()).add(name)
    layer.unfound = layer.sought - sys.modules.keys()
    layer.tops = packages._entered - entered
    layer.renewals = known.renewals(before)
    # Hiding every module would cost each run more than it does to hide those that its first import can name.
    named = {f"{module}." for module, *_ in map(str.split, imports)}
    layer.hidden = {
        name: module
        for name, module in sys.modules.items()
        if name not in before
        and str(getattr(module, "__dict__", {}).get("__file__")).startswith(f"{ROOT}/")
        and (_is_outermost(name) or any(one.startswith(f"{name}.") for one in named))
    }
    packages.pending += [*earlier, layer]
    for each in packages.pending:
        each.hide()
    forget_misses()
    # Each run does this once, so it would never be specialised there.
    for _ in range(8):
        layer.holds()
    for folder in sys.path[1:]:
        sys.path_importer_cache.pop(folder, None)
    gc.collect()
    collector.freeze()
    return len(imports)


def _is_outermost(name: str) -> bool:
    """Whether a module is at the top, or has only namespaces above it."""
    return (
        "__file__" not in (parent := getattr(sys.modules.get(name.rpartition(".")[0]), "__dict__", {}))
        or not parent["__file__"]
    )
