"""Brings a new interpreter to the state that the image holds."""

import gc
import os
import sys
from time import time_ns

from . import bytecode, collector, compat, imports, packages, preloaded
from .compat import builtin

# What real skill scripts import most. Each module here makes the image larger and its first import free.
PRELOADED = """
    argparse base64 bisect calendar collections.abc contextlib copy csv dataclasses datetime decimal difflib enum
    encodings.ascii encodings.latin_1 encodings.utf_8_sig fnmatch fractions functools glob hashlib heapq html
    itertools json logging math operator pathlib random re runpy shlex shutil statistics string struct subprocess
    tempfile textwrap traceback typing unicodedata urllib.error urllib.parse uuid warnings xml.etree.ElementTree
    zipfile zoneinfo _colorize _strptime __future__
"""
# The file commands that a session's shell starts most.
COMMANDS = ("changing", "finding", "grep", "listing", "printing", "sed", "small", "sorting", "text")


def boot(preload: bool) -> None:
    bytecode.install()
    compat.install()
    packages.install()
    builtin.patch()
    sys.meta_path.append(imports.Witness)
    sys.path = [preloaded.STDLIB, "/venv/site-packages", preloaded.PACKAGES]
    sys.executable = sys.__dict__["_base_executable"] = "/bin/python3"
    sys.orig_argv[:] = ["python3"]
    for name in [name for name in os.environ if name.startswith("PYTHON")]:
        del os.environ[name]
    from . import entry, startup, zone

    vars(sys.modules["time"])["__getattr__"] = zone.time_attribute
    if preload:
        from . import fragments, warmup

        for name in PRELOADED.split():
            __import__(name)
        __import__("_skillcell.commands", fromlist=COMMANDS)
        __import__("_skillcell.cells")
        fragments.install()
        warmup.exercise()
        startup.logging_state = vars(sys.modules["logging"])
        preloaded.renewals["logging"] = lambda: startup.logging_state.update(_startTime=time_ns())
    preloaded.renewals["random"] = startup.seed_random
    preloaded.hide(list(sys.modules))
    zone.forget()
    # Each run has its own venv and packages, or none.
    for folder in sys.path[1:]:
        sys.path_importer_cache.pop(folder, None)
    vars(sys.modules[__name__])["dispatch"] = entry.dispatch
    gc.collect()
    if preload:
        collector.immortalize()
    collector.freeze()
    if preload:
        # This specialises the code that ends every run. It uses up the one exit handler, which is logging's.
        for _ in range(8):
            entry.dispatch(b"finish\xff")
        collector.freeze()
