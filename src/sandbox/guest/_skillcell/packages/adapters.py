"""What is done around the import of particular modules of packages, so that they behave as on a native host."""

import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NoReturn

from ..watching import replaced


@contextmanager
def _matplotlib() -> Generator[None]:
    from . import plotting

    with _matplotlib_folders():
        yield
    plotting.adapt(sys.modules["matplotlib"])


@contextmanager
def _matplotlib_folders() -> Generator[None]:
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

    from . import fonts

    def not_installed(*_args: object, **_kwargs: object) -> NoReturn:
        raise FileNotFoundError("fc-list")

    timer = SimpleNamespace(start=lambda: None, cancel=lambda: None)
    cache = sys.modules["matplotlib"].get_cachedir()
    with ExitStack() as stack:
        stack.enter_context(replaced(threading, "Timer", lambda *_args, **_kwargs: timer))
        stack.enter_context(replaced(subprocess, "check_output", not_installed))
        yield
    fonts.adapt_font_manager(sys.modules["matplotlib.font_manager"])
    if cache == "/tmp":
        with suppress(OSError):
            os.remove(f"/tmp/fontlist-v{sys.modules['matplotlib.font_manager'].FontManager.__version__}.json")


@contextmanager
def _numpy() -> Generator[None]:
    yield
    numpy = sys.modules["numpy"]
    # Another package of this name is left alone.
    if hasattr(numpy, "ndarray"):
        from ..integers import classes, functions
        from . import float_errors

        classes.adapt()
        for module in (numpy, numpy.emath, numpy.linalg, numpy.lib.stride_tricks):
            functions.adapt(module)
        float_errors.report_linalg_failures(numpy)
        float_errors.refuse_handlers(numpy)


@contextmanager
def _then(name: str, adapter: str, folder: str = "integers") -> Generator[None]:
    """Once the module is imported, pass it to a function in one of our folders."""
    yield
    file, function = adapter.split(".")
    getattr(import_module(f"..{folder}.{file}" if folder else f"..{file}", __package__), function)(sys.modules[name])


_INTEGERS = {
    **dict.fromkeys(("numpy.char", "numpy.rec", "numpy.strings"), "functions.adapt"),
    "numpy.ma": "functions.adapt",
    "numpy.ma.core": "classes.adapt_masked",
    "numpy.random": "generators.adapt",
    "pandas.core.dtypes.common": "tables.adapt_dtypes",
    "pandas": "tables.adapt",
}
_AFTER_IMPORT = {
    "matplotlib._mathtext": "fonts.adapt_math",
    "matplotlib._text_helpers": "fonts.adapt_warning",
    "matplotlib.text": "fonts.adapt_text",
    "PIL.ImageFont": "fonts.adapt_pillow",
    **dict.fromkeys(("matplotlib.backend_bases", "matplotlib.figure", "matplotlib.pyplot"), "showing.matplotlib"),
    "PIL.Image": "showing.pillow",
    "plotly.basedatatypes": "showing.plotly_figure",
    "plotly.io._renderers": "showing.plotly",
    "IPython.core.display_functions": "showing.ipython",
    "dateutil.tz.tz": "zones.dateutil",
    "threadpoolctl": "thread_pools.adapt",
}
_ADAPTERS = {"matplotlib": _matplotlib, "matplotlib.font_manager": _font_manager, "numpy": _numpy}


def adapted(module: str) -> Any:
    """What to import a module inside."""
    if module == "numpy.random.mtrand":
        return _then(module, "seeds.adapt_numpy", "")
    if module in _INTEGERS:
        return _then(module, _INTEGERS[module])
    if module in _AFTER_IMPORT:
        return _then(module, _AFTER_IMPORT[module], "packages")
    return _ADAPTERS.get(module, nullcontext)()
