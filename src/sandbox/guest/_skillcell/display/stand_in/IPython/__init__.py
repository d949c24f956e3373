"""Stands in for IPython's display functions where no IPython is installed. `imports.py` offers it to a script's code.

To a library it looks like an IPython that is installed but not running, so none takes the sandbox for a notebook.
"""

from . import display

__all__ = ["display", "get_ipython"]
__version__ = "9.0.0"
version_info = (9, 0, 0, "")


def get_ipython() -> None:
    """No IPython shell is running."""
