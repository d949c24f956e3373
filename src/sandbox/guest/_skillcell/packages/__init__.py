"""Imports from the folder of wheels.

The first import of a package asks the host to start the run again from a layer: a snapshot in which that import, and
those that follow it, are done already (see engine/layers.ts). Where that cannot be, the package is imported in place.
"""

import sys
from collections.abc import Callable
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader, SourcelessFileLoader
from itertools import takewhile
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from .. import host
from . import statements

if TYPE_CHECKING:
    from .layers import Layer

ROOT = "/packages"

# The layers that this interpreter holds, and that the script has not yet come to.
pending: list[Layer] = []
# What stands between the import system and a module of a wheel, while a layer is made.
observe: Callable[[str, bool], None] | None = None
_bootstrap: Any = sys.modules["_frozen_importlib"]
_load_module: Callable[[ModuleSpec], ModuleType] = _bootstrap._load_unlocked
_entered: set[str] = set()
_in_place = False
_leads = False


def _load_unlocked(spec: ModuleSpec) -> ModuleType:
    if not (isinstance(spec.origin, str) and spec.origin.startswith("/packages/")):
        return _load_module(spec)
    if module := _from_layer(spec.name):
        return module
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


def _from_layer(name: str) -> ModuleType | None:
    global _in_place
    while any(name in layer.hidden for layer in pending):
        layer = pending.pop(0)
        layer.begin(shown=False)
        if name in layer.hidden:
            return sys.modules[name]
    top = name.partition(".")[0]
    if not (observe or _in_place or top in _entered) and (wanted := statements.current(name)):
        host.request("preload", wanted[0], *takewhile(_is_for_a_wheel, wanted[1:]))
    _in_place |= not observe and top not in _entered
    _entered.add(top)
    return None


def _is_for_a_wheel(statement: str) -> bool:
    """Otherwise a layer would run a wheel that the script never imports."""
    top = _top(statement)
    if top in sys.modules:
        return top in _entered
    spec = PathFinder.find_spec(top)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else [None]
    return all(str(place).startswith(f"{ROOT}/") for place in places)


def load(code: CodeType, imports: tuple[str, ...]) -> bytes:
    """Return the imports that a script begins with, if one may be a package's. Its run can then start from a layer."""
    global _leads
    if all(_top(statement) in sys.stdlib_module_names for statement in imports):
        return b""
    leading = statements.following(code, 0)
    if pending and leading and leading[0].split()[0] in pending[0].hidden:
        pending[0].show()
        _leads = True
    return "\n".join(leading).encode()


def start() -> None:
    if _leads:
        pending.pop(0).begin(shown=True)


def _top(statement: str) -> str:
    return statement.replace(" ", ".").partition(".")[0]


def preload(_tail: bytes, *imports: str) -> bytes:
    from . import layers

    return bytes([layers.make(imports)])


def dlopen(_tail: bytes, path: str, flags: str) -> bytes:
    """Return nothing, or why the library cannot be loaded."""
    from . import linker

    try:
        linker.open_library(path, int(flags))
    except (OSError, MemoryError) as error:
        return f"{path}: {error}".encode(errors="replace")
    return b""


def dlsym(_tail: bytes, path: str, name: str) -> bytes:
    from . import linker

    return str(linker.find(path, name)).encode()
