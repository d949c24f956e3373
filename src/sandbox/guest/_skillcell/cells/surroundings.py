"""What a request gives its cell. It holds for that cell alone, but what the notebook's own code has changed lasts."""

import importlib.machinery
import os
import signal
import sys
import time
from types import ModuleType
from typing import Any, NamedTuple

from .. import imports, overlap, preloaded, seeds, startup, zone
from ..compat import clock


class Request(NamedTuple):
    skill: str
    cwd: str
    seed: str
    variables: dict[str, str]
    argv: tuple[str, ...]


_skill = ""
_argv: tuple[str, ...] = ()
_variables: dict[str, str] = {}
# What each of those variables was before a request gave it, and the folders that its `PYTHONPATH` put on the path.
_covered: dict[str, str | None] = {}
_folders: list[str] = []
# The modules that were imported from each earlier skill.
_set_aside: dict[str, dict[str, ModuleType]] = {}
_alarm_due: float | None = None
_namespace_path: Any = vars(sys.modules[importlib.machinery.PathFinder.__module__])["_NamespacePath"]


def enter(request: Request, count: int, is_first: bool) -> None:
    """`count` cells have come before. It goes into the seed, so that one which is pinned does not repeat its draws."""
    global _argv
    if not is_first:
        _forget_lookups()
    overlap.begin_cell()
    if request.cwd:
        os.chdir(request.cwd)
    if request.skill not in ("", _skill):
        _change_skill(request.skill)
    if request.argv or _argv:
        _argv = request.argv
        sys.argv = ["", *_argv]
    seed = str(int(request.seed) + (count << 64))
    try:
        _begin(seed, request.variables)
    except SystemExit:
        _begin(seed, {})
        raise
    if not is_first:
        if "random" in sys.modules and "random" not in seeds.chosen:
            startup.seed_random()
        seeds.renew_numpy()


def _forget_lookups() -> None:
    """Files and wheels may have come since the last cell, and the zone may be another."""
    sys.path_importer_cache.clear()
    _namespace_path._epoch += 1
    if metadata := sys.modules.get("importlib.metadata"):
        metadata.MetadataPathFinder.invalidate_caches()
    if zipimport := sys.modules.get("zipimport"):
        zipimport._zip_directory_cache.clear()
    imports.forget_misses()
    zone.forget()
    if playback := sys.modules.get("_skillcell.processes.playback"):
        playback.forget_main_module()


def _change_skill(skill: str) -> None:
    """Two skills may each have a `utils`, so an import must not find the modules of the skill before."""
    global _skill
    if _skill:
        _remove_from_path([_skill, f"{_skill}/scripts"])
        names = [name for name, module in sys.modules.items() if _place_of(module).startswith(f"{_skill}/")]
        _set_aside[_skill] = {name: sys.modules.pop(name) for name in names}
    sys.path[1:1] = [skill, f"{skill}/scripts"]
    for name, module in _set_aside.pop(skill, {}).items():
        sys.modules.setdefault(name, module)
    preloaded.fixed_folders.clear()
    _skill = skill


def _place_of(module: object) -> str:
    """This runs no code of a module that loads itself lazily. A namespace package has only folders."""
    known = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    return str(known.get("__file__") or next(iter(getattr(known.get("__path__"), "_path", ())), ""))


def _remove_from_path(folders: list[str]) -> None:
    for folder in folders:
        if folder in sys.path:
            sys.path.remove(folder)


def _begin(seed: str, variables: dict[str, str]) -> None:
    global _variables, _folders
    new: dict[str, str] = {}
    if variables != _variables:
        for name, value in _variables.items():
            if variables.get(name) != value:
                _take_back(name, value)
        new = {name: value for name, value in variables.items() if _variables.get(name) != value}
        _covered.update({name: os.environ.get(name) for name in new})
        if paths := new.get("PYTHONPATH"):
            _folders = [*map(os.path.abspath, paths.split(":"))]
        _variables = variables
    startup.begin(seed, new)


def _take_back(name: str, value: str) -> None:
    earlier = _covered.pop(name)
    if name == "PYTHONPATH":
        _remove_from_path(_folders)
        _folders.clear()
    if os.environ.get(name) != value:
        return
    if earlier is None:
        del os.environ[name]
    else:
        os.environ[name] = earlier
    if name == "TZ":
        zone.tzset()


def pause_alarm() -> None:
    """It must not ring in the code that ends this cell and starts the next."""
    global _alarm_due
    if clock.getitimer(signal.ITIMER_REAL)[0]:
        _alarm_due = clock.setitimer(signal.ITIMER_REAL, 0)[0] + time.monotonic()


def resume_alarm() -> None:
    """One that came due between the cells has its handler called now. Without a handler, it ends nothing."""
    global _alarm_due
    due, _alarm_due = _alarm_due, None
    if due is None:
        return
    if (left := due - time.monotonic()) > 0:
        clock.setitimer(signal.ITIMER_REAL, left)
    elif callable(handler := signal.getsignal(signal.SIGALRM)):
        handler(signal.SIGALRM, sys._getframe())
