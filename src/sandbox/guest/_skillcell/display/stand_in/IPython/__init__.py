"""Stands in for IPython's display functions where no IPython is installed. `imports.py` offers it to a script's code.

To a library it looks like an IPython that is installed but not running, so none takes the sandbox for a notebook.
"""

import sys

from _skillcell import cells, shutdown

from . import display

__all__ = ["display", "get_ipython"]
__version__ = "9.0.0"
version_info = (9, 0, 0, "")


def get_ipython() -> object:
    """No IPython shell is running. Only a cell's own code gets something, with which to run magics."""
    caller = sys._getframe(1).f_globals
    return cells.get_ipython() if shutdown.end_cell and caller is cells.namespace else None
