"""Chooses matplotlib's backend. Pyodide's build defaults to one that draws on a web page, which a sandbox lacks."""

import os
import re
from pathlib import Path
from typing import Any

# What a run gets unless MPLBACKEND, a matplotlibrc or its own code chooses another.
default_backend = "agg"
_settings_choose = False


def adapt(matplotlib: Any) -> None:
    """Call once, as its import ends."""
    global _settings_choose
    settings = Path(matplotlib.matplotlib_fname())
    if settings.parent != Path(matplotlib.get_data_path()):
        _settings_choose = bool(re.search(rb"(?m)^\s*backend\s*:", settings.read_bytes()))
    # Scripts undo their styles with `rcParams.update(rcParamsDefault)`, which would bring the build's default back.
    matplotlib.rcParamsDefault["backend"] = "agg"
    if not _settings_choose:
        matplotlib.rcParamsOrig["backend"] = "agg"
    choose_backend(matplotlib)


def choose_backend(matplotlib: Any) -> None:
    """Call again in each run that finds matplotlib imported ahead of it."""
    if backend := os.environ.get("MPLBACKEND") or (not _settings_choose and default_backend):
        matplotlib.rcParams["backend"] = backend
