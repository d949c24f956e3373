"""What is done around the import of particular modules of packages, so that they behave as on a native host."""

import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from types import SimpleNamespace
from typing import Any, NoReturn

from ..watching import replaced


@contextmanager
def _matplotlib() -> Generator[None]:
    """It would make its folders in the home, which is the script's working directory."""
    if "MPLCONFIGDIR" in os.environ:
        yield
        return
    os.environ["MPLCONFIGDIR"] = "/tmp"
    try:
        yield
        sys.modules["matplotlib"].get_configdir()
        sys.modules["matplotlib"].get_cachedir()
    finally:
        del os.environ["MPLCONFIGDIR"]


@contextmanager
def _font_manager() -> Generator[None]:
    """It lists its fonts beside a timer thread, asks `fc-list` for more, and saves the list for the next process."""
    import subprocess
    import threading

    def not_installed(*_args: object, **_kwargs: object) -> NoReturn:
        raise FileNotFoundError("fc-list")

    timer = SimpleNamespace(start=lambda: None, cancel=lambda: None)
    cache = sys.modules["matplotlib"].get_cachedir()
    with ExitStack() as stack:
        stack.enter_context(replaced(threading, "Timer", lambda *_args, **_kwargs: timer))
        stack.enter_context(replaced(subprocess, "check_output", not_installed))
        yield
    if cache == "/tmp":
        with suppress(OSError):
            os.remove(f"/tmp/fontlist-v{sys.modules['matplotlib.font_manager'].FontManager.__version__}.json")


_ADAPTERS = {"matplotlib": _matplotlib, "matplotlib.font_manager": _font_manager}


def adapted(module: str) -> Any:
    """What to import a module inside."""
    return _ADAPTERS.get(module, nullcontext)()
