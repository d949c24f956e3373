"""Imports from the folder of wheels, whether they run in place or ahead, for a checkpoint (see preload.py)."""

import sys
from collections.abc import Callable
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader, SourcelessFileLoader
from types import ModuleType
from typing import Any

from .. import preloaded

ROOT = preloaded.PACKAGES

# While a checkpoint is made, it is told when a wheel's module begins to load, and when it has.
observe: Callable[[str, bool], None] | None = None
# While a package is hidden, it is told of each other file that is about to be imported.
before_own_module: Callable[[str], None] | None = None
_bootstrap: Any = sys.modules["_frozen_importlib"]
_load_module: Callable[[ModuleSpec], ModuleType] = _bootstrap._load_unlocked


def _load_unlocked(spec: ModuleSpec) -> ModuleType:
    if adapt := preloaded.awaited.pop(spec.name, None):
        try:
            module = _load_unlocked(spec)
        except BaseException:
            preloaded.awaited[spec.name] = adapt
            raise
        adapt(module)
        return module
    origin = spec.origin if isinstance(spec.origin, str) else ""
    if not origin.startswith("/packages/"):
        if preloaded.packages and before_own_module and origin.startswith("/") and not origin.startswith("/lib/"):
            before_own_module(origin)
        return _load_module(spec)
    from . import adapters

    if observe:
        observe(spec.name, True)
    try:
        with adapters.adapted(spec.name):
            return _load_module(spec)
    finally:
        if observe:
            observe(spec.name, False)


def install() -> None:
    # Tracebacks and warnings pass over frames of this file name.
    _load_unlocked.__code__ = _load_unlocked.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    _bootstrap._load_unlocked = _load_unlocked
    # Only a wheel's compiled modules can load. To try one in a venv would be a refusal, even where it is optional.
    any_module = sys.path_hooks[-1]
    pure_module = FileFinder.path_hook((SourceFileLoader, [".py"]), (SourcelessFileLoader, [".pyc"]))
    sys.path_hooks[-1] = lambda path: (any_module if f"{path}/".startswith(f"{ROOT}/") else pure_module)(path)


def import_ahead(_tail: bytes, *modules: str) -> Callable[[], object]:
    from .preload import prepare

    return prepare(modules)


def call_native(name: str, _tail: bytes, *words: str) -> bytes:
    from . import native

    return b"%d" % native.FUNCTIONS[name](*map(int, words))
