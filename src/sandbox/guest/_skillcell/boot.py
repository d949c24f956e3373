"""Brings a new interpreter to the state that the image holds."""

import gc
import os
import sys

from . import bytecode, collector, imports, packages, shadows
from .compat import builtin

# What real skill scripts import most. Each module here makes the image larger and its first import free.
PRELOADED = """
    argparse base64 bisect calendar collections.abc contextlib copy csv dataclasses datetime decimal difflib enum
    encodings.ascii encodings.latin_1 encodings.utf_8_sig fnmatch fractions functools glob hashlib heapq html
    itertools json logging math operator pathlib random re runpy shlex shutil statistics string struct subprocess
    tempfile textwrap traceback typing unicodedata urllib.error urllib.parse uuid warnings xml.etree.ElementTree
    zipfile _colorize _strptime __future__
"""


def boot(native_modules: set[str], preload: bool) -> None:
    """`native_modules` were loaded before this package, as in any interpreter."""
    bytecode.install()
    packages.install()
    builtin.patch()
    sys.meta_path.append(imports.Witness)
    sys.path = shadows.SearchPath([os.path.dirname(os.__file__), "/venv/site-packages", "/packages"])
    sys.executable = sys.__dict__["_base_executable"] = "/bin/python3"
    sys.orig_argv[:] = ["python3"]
    for name in [name for name in os.environ if name.startswith("PYTHON")]:
        del os.environ[name]
    from . import entry

    if preload:
        from . import fragments, prelude, warmup

        for name in PRELOADED.split():
            __import__(name)
        fragments.install()
        warmup.exercise()
        prelude.exercise()
    shadows.note_preloaded(sys.modules.keys() - native_modules)
    vars(sys.modules[__name__])["dispatch"] = entry.dispatch
    gc.collect()
    collector.freeze()
    if preload:
        _rehearse_exit()


def _rehearse_exit() -> None:
    """Specialise the code that ends every run. That uses up the exit handlers, of which logging has the only one."""
    from . import entry, startup

    startup.logging_state = vars(sys.modules["logging"])
    # An exit would end the main thread for good.
    threading = sys.modules.pop("threading")
    for _ in range(8):
        entry.dispatch(b"finish\xff")
    sys.modules["threading"] = threading
    collector.freeze()
