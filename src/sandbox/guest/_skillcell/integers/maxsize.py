"""`sys.maxsize`, which scripts use as infinity and packages as a test of the machine."""

import functools
import sys
from types import FrameType

from .callers import is_own_lookup

NATIVE, REAL = 2**63 - 1, sys.maxsize


def install() -> None:
    """Leave the name out of `sys`, so that each lookup comes here."""
    namespace = sys.__dict__
    del namespace["maxsize"]
    namespace.update(__getattr__=_missing_attribute, __dir__=lambda: [*{*namespace, "maxsize"}])


def _is_asked_by_script(name: str) -> bool:
    frame: FrameType | None = sys._getframe()
    # While a snapshot is made, another function of this package stands between the script and this module.
    while frame and "/_skillcell/" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None and is_own_lookup(frame, name)


def _missing_attribute(name: str) -> object:
    if name == "__all__" and _is_asked_by_script(name):
        return [public for public in dir(sys) if public[0] != "_"]
    if name != "maxsize":
        raise AttributeError(f"module 'sys' has no attribute {name!r}")
    if not _is_asked_by_script(name):
        return REAL
    return _native()


@functools.cache
def _native() -> int:
    """A script that has this number may pass it as a count."""
    from . import counts

    counts.accept_wide()
    return NATIVE
