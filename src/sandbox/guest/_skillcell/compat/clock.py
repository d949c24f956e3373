"""Additions to `time` and `signal`."""

import errno
import functools
import math
import os
import re
import time
from collections.abc import Callable
from typing import Any

from .. import host

_signal: Any = __import__("_signal")
_musl_strftime = time.strftime
_describe_clock: Any = time.get_clock_info
_UNUSUAL = re.compile(r"%(?![-_0]?[aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYz%])")
_DIRECTIVE = re.compile(r"%([-_0^#]*)(\d*)[EO]?([a-zA-Z%]?)")
# The width and padding of each directive that is a number.
_NUMBERS = {
    letter: (width, padding)
    for letters, width, padding in (("GuwY", 1, "0"), ("CdgHImMSUVWy", 2, "0"), ("ekl", 2, " "), ("j", 3, "0"))
    for letter in letters
}
_SPELLINGS = {"k": "H", "l": "I", "P": "p"}

_alarm_due = 0.0


def patch() -> None:
    time.__dict__.update(
        # Like the function in C, it does not become a method when a class holds it.
        strftime=staticmethod(strftime),
        gmtime=staticmethod(_checked(time.gmtime)),
        localtime=staticmethod(_checked(time.localtime)),
        get_clock_info=get_clock_info,
        thread_time=time.process_time,
        thread_time_ns=time.process_time_ns,
        tzset=tzset,
    )
    for function in (alarm, getitimer, pause, setitimer):
        function.__module__ = "_signal"
        setattr(_signal, function.__name__, function)


def _checked(split: Callable[..., time.struct_time]) -> Callable[..., time.struct_time]:
    """The C library never says that a year does not fit. The host gives this year in place of one."""

    @functools.wraps(split)
    def checked(*seconds: float | None) -> time.struct_time:
        moment = split(*seconds)
        if moment.tm_year == 2**30 + 1900:
            raise OSError(errno.EOVERFLOW, os.strerror(errno.EOVERFLOW))
        return moment

    return checked


@functools.wraps(_musl_strftime)
def strftime(format: str, /, *when: Any) -> str:
    # For a directive that it does not know, musl gives an empty string in place of the whole result.
    if not isinstance(format, str) or not _UNUSUAL.search(format):
        return _musl_strftime(format, *when)
    when = when or (time.localtime(),)
    _musl_strftime("", *when)
    return _DIRECTIVE.sub(lambda directive: _as_glibc(directive, when[0]), format)


def _as_glibc(directive: re.Match[str], when: Any) -> str:
    flags, width, letter = directive.groups()
    known = f"%{_SPELLINGS.get(letter, letter)}"
    text = str(int(time.mktime(when))) if letter == "s" else _musl_strftime(known, when)
    if letter == "Z" and not text:
        text = getattr(when, "tm_zone", None) or (time.tzname[when[8] > 0] if when[8] >= 0 else "")
    elif not text:
        return directive[0]
    least, padding = _NUMBERS.get(letter, (0, " "))
    if least:
        text = str(int(text))
    if style := flags.replace("^", "").replace("#", "")[-1:]:
        least, padding = 0 if style == "-" else least, "0" if style == "0" else " "
    if letter == "P" or ("#" in flags and letter in "pZ"):
        text = text.lower()
    elif "^" in flags or ("#" in flags and letter in "aAbBh"):
        text = text.upper()
    return text.rjust(max(least, int(width or 0)), padding)


def get_clock_info(name: str, /) -> object:
    return _describe_clock("process_time" if name == "thread_time" else name)


def tzset() -> None:
    from .. import zone

    zone.tzset()


def getitimer(which: int, /) -> tuple[float, float]:
    return max(_alarm_due - time.monotonic(), 0.0) if which == _signal.ITIMER_REAL else 0.0, 0.0


def setitimer(which: int, seconds: float, interval: float = 0.0, /) -> tuple[float, float]:
    global _alarm_due
    if which != _signal.ITIMER_REAL or interval or seconds < 0:
        raise _signal.ItimerError("The sandbox has only a single-shot ITIMER_REAL")
    left = getitimer(which)
    _alarm_due = time.monotonic() + seconds
    host.request("alarm", str(math.ceil(seconds * 1e9)) if seconds else "")
    return left


def alarm(seconds: int, /) -> int:
    return math.ceil(setitimer(_signal.ITIMER_REAL, seconds)[0])


def pause() -> None:
    """Only the alarm can send a signal. Without one, this waits as for a lock that nothing releases."""
    if left := getitimer(_signal.ITIMER_REAL)[0]:
        time.sleep(left + 1e-3)
    else:
        with (lock := __import__("_thread").allocate_lock()):
            lock.acquire()
