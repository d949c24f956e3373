"""The variables that an interpreter reads as it starts. Ours has started already, so each is imitated or fails."""

import codecs
import sys
from typing import Any

from . import host

# What these change cannot be changed later. Each has the values that leave Python as it is.
_UNSUPPORTED = {
    "PYTHONOPTIMIZE": ("", "0"),
    "PYTHONINSPECT": ("", "0"),
    "PYTHONTRACEMALLOC": ("", "0"),
    "PYTHONDEVMODE": ("",),
    "PYTHONWARNDEFAULTENCODING": ("",),
    "PYTHONTZPATH": ("",),
    "PYTHON_CPU_COUNT": ("", "default"),
    "PYTHON_CONTEXT_AWARE_WARNINGS": ("", "0"),
    "PYTHON_THREAD_INHERIT_CONTEXT": ("", "0"),
}


def apply(variables: dict[str, str], is_child: bool) -> None:
    def refuse(what: str) -> SystemExit:
        # A parent may not look at how its child ended, so the run itself must fail.
        if is_child:
            host.refuse("subprocess", f"python with {what}")
        return SystemExit(f"The sandbox cannot start Python with {what}. Run it without that variable.")

    for name, harmless in _UNSUPPORTED.items():
        if variables.get(name, "") not in harmless:
            raise refuse(f"{name}={variables[name]}")
    filters = [one for one in variables.get("PYTHONWARNINGS", "").split(",") if one]
    # Python imports the module of such a category, and a variable must not choose what code runs.
    if any("." in category for one in filters for category in one.split(":")[2:3]):
        raise refuse("a category in PYTHONWARNINGS that is not built in")
    if digits := variables.get("PYTHONINTMAXSTRDIGITS"):
        _limit_digits(digits)
    if encoding := variables.get("PYTHONIOENCODING"):
        _encode_streams(encoding)
    sys.warnoptions[:0] = dict.fromkeys(filters)
    if filters and not is_child:
        # A child does this once its own -W options have joined them.
        vars(__import__("warnings"))["_processoptions"](sys.warnoptions)


def _limit_digits(digits: str) -> None:
    try:
        sys.set_int_max_str_digits(int(digits))
    except ValueError, OverflowError:
        raise SystemExit(f"PYTHONINTMAXSTRDIGITS must be at least 640, or 0 for no limit, not {digits!r}.") from None


def _encode_streams(setting: str) -> None:
    encoding, _, errors = setting.partition(":")
    errors = errors or ("strict" if encoding else sys.stdout.errors or "strict")
    streams: list[tuple[Any, str]] = [(sys.stdin, errors), (sys.stdout, errors), (sys.stderr, "backslashreplace")]
    try:
        name = codecs.lookup(encoding or "utf-8").name
        for stream, handler in streams:
            stream.reconfigure(encoding=name, errors=handler)
    except LookupError as error:
        raise SystemExit(f"PYTHONIOENCODING: {error}") from None
