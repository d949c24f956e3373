"""Modules that a checkpoint has loaded before the script asks for them.

They are kept out of `sys.modules`. Importing one reveals it, with all that it imported, if a real import would have
found the same files. Otherwise the import goes on as usual, so a script's own `random.py` wins as it would natively.
"""

import builtins
import sys
from _collections_abc import Callable, Iterable
from _types import ModuleType  # pyright: ignore[reportMissingImports]
from posix import listdir

from . import host

STDLIB, PACKAGES = "/lib/python3.14", "/packages"
_ALWAYS_LOADED = ("_skillcell", "importlib", "encodings", "runpy")
_bootstrap = vars(sys.modules["_frozen_importlib"])
_load, _import = _bootstrap["_find_and_load"], builtins.__import__
_path_finder = sys.meta_path[2]
_finders = sys.meta_path[:3]
_native = frozenset(sys.modules) | frozenset(sys.builtin_module_names)

hidden: set[str] = set()
# For each module that was loaded ahead, all that importing it brings, itself included.
brings: dict[str, dict[str, ModuleType]] = {}
# What to do when a module is revealed. Each run has its own seed, for one.
renewals: dict[str, Callable[[], object]] = {}
# What to do once a module has been imported, whether it was loaded ahead or not.
awaited: dict[str, Callable[[ModuleType], object]] = {}
# While imports run ahead, renewals wait here for a run to start.
postponed: list[Callable[[], object]] | None = None
# By the first module of each package that is hidden: what readies it, and says whether it suits this run.
packages: dict[str, Callable[[], bool]] = {}
# For a hidden submodule that its parent does not import: the parent's globals, which get it when it is revealed.
_parents: dict[str, dict[str, object]] = {}
# While recording: the modules that are being loaded, innermost last, and what each module has imported.
_loading: list[str] = []
_imports: dict[str, set[str]] | None = None
fixed_folders: dict[str, frozenset[str]] = {}


def _find_and_load(name: str, import_: object) -> object:
    if name in hidden and _reveal(name):
        return sys.modules[name]
    if _imports is None:
        return _load(name, import_)
    _loading.append(name)
    try:
        return _load(name, import_)
    finally:
        _loading.pop()


def _recording_import(
    name: str, globals: object = None, locals: object = None, fromlist: object = (), level: int = 0
) -> object:
    module = _import(name, globals, locals, fromlist, level)  # pyright: ignore[reportArgumentType]
    importer = globals.get("__name__", "") if type(globals) is dict else ""
    if _imports is not None and _loading and not str(importer).startswith("_skillcell"):
        whole = getattr(module, "__name__", name) if level else name
        parts = fromlist if isinstance(fromlist, tuple | list) else ()
        _imports.setdefault(_loading[-1], set()).update([whole], (f"{whole}.{part}" for part in parts))
    return module


def start_recording() -> None:
    global _imports
    # Tracebacks and warnings pass over frames of this file name.
    for function in (_find_and_load, _recording_import):
        function.__code__ = function.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    _bootstrap["_find_and_load"] = _find_and_load
    builtins.__import__, _imports = _recording_import, {}


def when_imported(name: str, adapt: Callable[[ModuleType], object]) -> None:
    if name in sys.modules:
        adapt(sys.modules[name])
    else:
        awaited[name] = adapt


def has_usual_finders() -> bool:
    return sys.meta_path[:3] == _finders


def is_recording() -> bool:
    return builtins.__import__ is _recording_import


def has_imported(name: str) -> bool:
    """Whether a module that is not the stdlib's has imported this one while recording."""
    return any(name in names and not is_standard(importer) for importer, names in (_imports or {}).items())


def hide(names: Iterable[str]) -> dict[str, ModuleType]:
    """Stop recording, and take these modules out of `sys.modules`. Return those that were taken."""
    global _imports
    imports, builtins.__import__, _imports = _imports or {}, _import, None
    taken = {name: sys.modules[name] for name in names if name not in _native and not name.startswith(_ALWAYS_LOADED)}
    for name, module in taken.items():
        # Some modules put others into `sys.modules` themselves, as `collections` does with `collections.abc`.
        if getattr(module, "__name__", name) != name:
            imports.setdefault(name.rpartition(".")[0], set()).add(name)
    for name in [name for name in taken if name not in brings]:
        brings[name] = _closure(name, imports, taken) if is_standard(name) else taken
    for name, module in taken.items():
        above, _, attribute = name.rpartition(".")
        namespace = getattr(sys.modules.get(above), "__dict__", {})
        # One without a spec, such as `pyexpat.model`, was made by its parent, and no import would bring it back.
        was_imported = getattr(module, "__spec__", None) is not None
        if was_imported and name not in brings.get(above, ()) and namespace.get(attribute) is module:
            _parents[name] = namespace
            del namespace[attribute]
    for name in taken:
        del sys.modules[name]
    hidden.update(taken)
    return taken


def _closure(first: str, imports: dict[str, set[str]], taken: dict[str, ModuleType]) -> dict[str, ModuleType]:
    reached, seen = [first], {first}
    for name in reached:
        for each in (name.rpartition(".")[0], *sorted(imports.get(name, ())), *brings.get(name, ())):
            if each not in seen and each in sys.modules:
                seen.add(each)
                reached.append(each)
    return {name: taken[name] for name in reached if name in taken}


def is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names or name.startswith(
        ("skillcell", "_skillcell", "_sysconfig")
    )


def _reveal(name: str) -> bool:
    modules = brings[name]
    new = hidden.intersection(modules)
    is_package = not packages.keys().isdisjoint(new)
    if has_usual_finders() and sys.modules.keys().isdisjoint(new) and not is_shadowed(new, is_package):
        for each in new:
            sys.modules[each] = modules[each]
        # Those that were revealed before must still be the ones that the script has.
        is_whole = len(new) == len(modules) or modules.items() <= sys.modules.items()
        if is_whole and (not is_package or all(packages.pop(one)() for one in [*packages] if one in new)):
            hidden.difference_update(new)
            for each in _parents.keys() & new:
                _parents[each][each.rpartition(".")[2]] = modules[each]
            for renewed in renewals.keys() & new:
                renewals[renewed]() if postponed is None else postponed.append(renewals[renewed])
            for each in awaited.keys() & new:
                awaited.pop(each)(modules[each])
            return True
        for each in new:
            del sys.modules[each]
    if is_package:
        # A compiled module cannot be loaded twice, so the run starts again with no package loaded ahead.
        host.request("move")
        raise ImportError(f"{name} was loaded ahead of this script, which has since changed what it would import")
    hidden.discard(name)
    return False


def is_shadowed(names: Iterable[str], anywhere: bool) -> bool:
    """Whether a folder on the path has one of these modules, ahead of the stdlib or else `anywhere` ahead of ours."""
    for folder in sys.path:
        if folder == STDLIB and not anywhere:
            return False
        if folder != STDLIB and folder != PACKAGES:
            for name in _modules_in(folder, names):
                spec = _path_finder.find_spec(name, None)
                if spec and not (spec.origin or "").startswith((f"{STDLIB}/", f"{PACKAGES}/")):
                    return True
    return STDLIB not in sys.path or PACKAGES not in sys.path


def _modules_in(folder: object, names: Iterable[str]) -> Iterable[str]:
    """Those of the modules that may be there. If it is no folder, such as a zip file, any may."""
    if type(folder) is not str:
        return ()
    try:
        if not folder.startswith(("/skills/", "/plugins/")) or ".." in folder:
            return [name.removesuffix(".py") for name in present(folder, names)]
        if folder not in fixed_folders:
            fixed_folders[folder] = frozenset(name.partition(".")[0] for name in listdir(folder))
        return fixed_folders[folder].intersection(names)
    except FileNotFoundError:
        return ()
    except OSError, ValueError:
        return [name for name in names if "." not in name]


def present(folder: str, names: Iterable[str]) -> list[str]:
    """Those of the names that a folder has, as they are or with `.py`."""
    found = host.request("present", folder or ".", "/".join(names))
    return found.decode().split("/") if found else []
