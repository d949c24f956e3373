"""Closes the gaps between Pyodide's stdlib and a native one."""

import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from ..preloaded import STDLIB

# The function here that is given each stdlib module, once that has loaded.
_PATCHES = {
    "argparse": "speed.argparse",
    "asyncio.selector_events": "concurrency.event_loop",
    "asyncio.unix_events": "processes.child_watcher",
    "concurrent.futures._base": "concurrency.futures",
    "concurrent.futures.process": "concurrency.process_pool",
    "concurrent.futures.thread": "concurrency.thread_pool",
    "csv": "data.csv",
    "dataclasses": "speed.dataclasses",
    "gettext": "data.gettext",
    "hashlib": "data.hashlib",
    "locale": "data.locale",
    "multiprocessing.context": "concurrency.multiprocessing",
    "multiprocessing.pool": "concurrency.pool",
    "platform": "processes.platform",
    "queue": "concurrency.queue",
    "random": "data.random",
    "re": "speed.re",
    "selectors": "concurrency.selectors",
    "shutil": "processes.shutil",
    "socket": "network.socket",
    "ssl": "network.ssl",
    "subprocess": "processes.subprocess",
    "uuid": "processes.uuid",
    "webbrowser": "processes.webbrowser",
    "zoneinfo": "data.zoneinfo",
    "zoneinfo._common": "data.zone_packages",
}
_call_with_frames_removed = vars(sys.modules["_frozen_importlib"])["_call_with_frames_removed"]


def _patch(name: str, module: ModuleType) -> None:
    if name in _PATCHES and str(vars(module).get("__file__")).startswith(f"{STDLIB}/"):
        file, function = _PATCHES[name].split(".")
        getattr(__import__(f"{__name__}.{file}", fromlist=[function]), function)(module)


def install() -> None:
    """Patch the modules that are loaded already, and each of the others as it loads."""

    def exec_module(self: SourceFileLoader, module: ModuleType) -> None:
        code = self.get_code(name := module.__name__)
        if code is None:
            raise ImportError(f"cannot load module {name!r} when get_code() returns None")
        _call_with_frames_removed(exec, code, module.__dict__)
        _patch(name, module)

    # Python trims frames of this file name from the traceback of a failed import.
    exec_module.__code__ = exec_module.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    loaded = list(sys.modules.items())
    SourceFileLoader.exec_module = exec_module
    for name, module in loaded:
        _patch(name, module)
