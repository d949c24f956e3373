"""The dynamic linker: finds a library and those that it needs, gives each its memory, and binds its symbols.

The host only makes a library harmless and puts its functions in the call table (see image/wasm/library.ts).
"""

import glob
import json
import os
import re
from dataclasses import dataclass, field
from io import FileIO
from typing import Any

from .. import host
from . import ROOT

_ctypes: Any = __import__("_ctypes")
_RTLD_GLOBAL = 256
_MEMORY, _NEEDED, _IMPORTS, _SEARCH_PATH = 1, 2, 4, 5
_WEAK = 1
# The functions of the C library that libc.py has.
_IN_PYTHON = {"strptime", "strptime_l"}


_Byte: Any = type("_Byte", (_ctypes._SimpleCData,), {"_type_": "B"})


class Procedure(_ctypes.CFuncPtr):
    _argtypes_, _restype_, _flags_ = (), None, _ctypes.FUNCFLAG_CDECL | _ctypes.FUNCFLAG_PYTHONAPI


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def number(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            if self.at >= len(self.data):
                break
            value |= (self.data[self.at] & 127) << shift
            self.at += 1
            if self.data[self.at - 1] < 128:
                return value
        raise OSError("its dylink.0 section is damaged")

    def sized(self) -> bytes:
        length = self.number()
        self.at += length
        return self.data[self.at - length : self.at]

    def name(self) -> str:
        return self.sized().decode(errors="replace")


@dataclass
class _Needs:
    """The `dylink.0` section."""

    size: int = 0
    alignment: int = 16
    libraries: list[str] = field(default_factory=list)
    search_path: list[str] = field(default_factory=list)
    weak: set[str] = field(default_factory=set)


@dataclass
class _Library:
    memory: bytearray
    symbols: dict[str, int]
    # The symbols of those that it needs, and then its own. C++ compares types by address, so all must agree on one.
    scope: list[dict[str, int]]


_libraries: dict[str, _Library] = {}
_loading: set[str] = set()
# The interpreter's symbols, then those of the libraries that were loaded for all.
_global_scope: list[dict[str, int]] = []
# Cells whose symbol nobody has yet. A call through one traps.
_unbound: dict[str, list[memoryview]] = {}
# What may be the name of an environment variable, in each library that reads any.
variable_names: set[bytes] = set()


def memory_at(address: int, length: int) -> memoryview:
    return memoryview((_Byte * length).from_address(address)).cast("B")


def address_of(memory: bytearray) -> int:
    return _ctypes.addressof(_Byte.from_buffer(memory))


def _read_needs(section: bytes) -> _Needs:
    needs, whole = _Needs(), _Reader(section)
    while whole.at < len(section):
        kind, part = whole.number(), _Reader(whole.sized())
        if kind == _MEMORY:
            needs.size, needs.alignment = part.number(), 1 << min(max(part.number(), 4), 16)
        elif kind in (_NEEDED, _SEARCH_PATH):
            (needs.libraries if kind == _NEEDED else needs.search_path).extend(
                part.name() for _ in range(part.number())
            )
        elif kind == _IMPORTS:
            imports = [(part.name(), part.name(), part.number()) for _ in range(part.number())]
            needs.weak = {name for _, name, flags in imports if flags & _WEAK}
    return needs


def _locate(name: str, search_path: list[str]) -> str | None:
    """Pyodide makes each wheel's shared libraries known to all, so their folders are searched last."""
    paths = [name]
    if search_path or "/" not in name:
        folders = [*search_path, ROOT, *sorted(glob.glob(f"{ROOT}/*.libs")), *glob.glob(f"{ROOT}/.libs")]
        paths = [os.path.join(folder, name) for folder in folders]
    return next(
        (path for path in map(os.path.realpath, paths) if path.startswith(f"{ROOT}/") and os.path.isfile(path)), None
    )


def open_library(name: str, flags: int) -> None:
    path = _locate(name, [])
    if not path:
        host.refuse("native_code", name)
        raise OSError("the sandbox can load only the libraries of its wheels")
    interpreter_symbols()
    library = _libraries.get(path) or _load(path)
    if flags & _RTLD_GLOBAL:
        _global_scope.extend(library.scope)


def find(name: str, symbol: str) -> int:
    """Look in a library, or in the interpreter if `name` is none."""
    if library := _libraries.get(_locate(name, []) or ""):
        return _look_up(symbol, library.scope[::-1])
    # `ctypes.util` looks for this as it is imported, and does without.
    if symbol == "dl_iterate_phdr":
        return 0
    if not os.path.isdir(ROOT):
        host.refuse("native_code", symbol)
        return 0
    interpreter_symbols()
    return _look_up(symbol, _global_scope)


def interpreter_symbols() -> dict[str, int]:
    """The first call starts the global scope with them."""
    if not _global_scope:
        with FileIO(f"{os.path.dirname(host.__file__)}/symbols.json") as file:
            _global_scope.append(json.loads(file.readall()))
    return _global_scope[0]


def loaded_paths() -> list[str]:
    return list(_libraries)


def _look_up(symbol: str, scope: list[dict[str, int]]) -> int:
    for symbols in scope:
        if symbol in symbols:
            return symbols[symbol]
    return 0


def _load(path: str) -> _Library:
    answer = _Reader(host.request("library", path))
    if answer.data[0] == 0:
        raise OSError(f"{os.path.basename(path)} cannot be loaded. {answer.data[1:].decode()}")
    text, dylink, data, arities = (answer.sized() for _ in range(4))
    description, needs = json.loads(text), _read_needs(dylink)
    scope = _load_needed(path, needs)

    # One that another needs may take a variable from that one, which is loaded after it.
    known = [dict(description["variables"]), *_global_scope, *(other.symbols for other in _libraries.values())]
    for name in () if _loading else description["data"]:
        if name not in needs.weak and not any(name in symbols for symbols in known):
            raise OSError(f"undefined symbol: {name}")

    values: list[int | str] = description["cells"]
    if wanted := _IN_PYTHON.intersection(values) - _global_scope[0].keys():
        from . import libc

        _global_scope[0].update({name: libc.slot_of(name) for name in sorted(wanted)})
    size = -(-max(needs.size, len(data)) // 4) * 4
    if size > 1 << 30:
        raise OSError("it asks for too much memory")
    memory = bytearray(needs.alignment + size + 4 * len(values))
    address = address_of(memory)
    own = memoryview(memory)[-address % needs.alignment :]
    base = address + -address % needs.alignment
    own[: len(data)] = data
    slot = int(host.request("place", path, str(base), str(base + size)))
    symbols = {name: base + offset for name, offset in description["variables"]}
    symbols |= {name: slot + offset for name, offset in description["functions"]}
    memory_at(_global_scope[0]["__arities"] + slot, len(arities))[:] = arities
    library = _Library(memory, symbols, [*scope, symbols])

    cells = own[size : size + 4 * len(values)].cast("I")
    visible = _global_scope + library.scope
    for index, value in enumerate(values):
        cells[index] = (_look_up(value, visible) if isinstance(value, str) else value) & 0xFFFFFFFF
        if isinstance(value, str) and not cells[index] and value not in needs.weak:
            # A shared library may take a symbol from the one that needs it, or from another that came before.
            cells[index] = _look_up(value, [other.symbols for other in _libraries.values()]) & 0xFFFFFFFF
            if not cells[index]:
                _unbound.setdefault(value, []).append(cells[index : index + 1])
    for name in _unbound.keys() & symbols.keys():
        for cell in _unbound.pop(name):
            cell[0] = symbols[name] & 0xFFFFFFFF
    _libraries[path] = library
    if "getenv" in values:
        variable_names.update(re.findall(rb"([A-Z][A-Z0-9_]+)\0", data))

    if "start" in description:
        Procedure(slot + description["start"])()
    for initialiser in ("__wasm_apply_data_relocs", "__wasm_call_ctors"):
        if initialiser in symbols:
            Procedure(symbols[initialiser])()
    return library


def _load_needed(path: str, needs: _Needs) -> list[dict[str, int]]:
    origin = os.path.dirname(path)
    search_path = [re.sub(r"\$ORIGIN|\$\{ORIGIN}", lambda _: origin, folder) for folder in needs.search_path]
    scope: list[dict[str, int]] = []
    _loading.add(path)
    try:
        for name in needs.libraries:
            needed = _locate(name, [*search_path, origin])
            if not needed:
                raise OSError(f"it needs {name}, which no wheel has")
            if needed not in _loading:
                scope += (_libraries.get(needed) or _load(needed)).scope
    finally:
        _loading.discard(path)
    return list({id(symbols): symbols for symbols in scope}.values())
