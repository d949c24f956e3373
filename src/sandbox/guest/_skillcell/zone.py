"""Local time and the calendar. The C library asks the host to convert a time, and the host asks here."""

import io
import os
import struct
import sys
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo  # pyright: ignore[reportAttributeAccessIssue]
from functools import lru_cache
from zoneinfo import ZoneInfo

from . import host

_EPOCH = datetime(1970, 1, 1)
_DAYS_BEFORE_EPOCH = _EPOCH.toordinal() - 1
# `datetime` can hold these times, in seconds, in any zone. The calendar repeats after an era of 400 years.
_RANGE = (-62_135_000_000, 253_402_000_000)
_DAY, _ERA_DAYS = 86_400, 146_097
_ERA = _ERA_DAYS * _DAY
# A `struct tm`, and then the time that it stands for.
_FIELDS, _ANSWER = struct.Struct("<10i"), struct.Struct("<10iq")
_DESCRIPTION = ("timezone", "altzone", "daylight", "tzname")

# `TZ` as the interpreter started with it, or as `tzset` last found it. Without it, the zone is the run's.
variable: str | None = None
# It is looked up when it is first needed, so a run that uses no local time is the same in every zone.
_zone: tzinfo | None = None


def forget() -> None:
    global _zone
    _zone = None
    for name in _DESCRIPTION:
        time.__dict__.pop(name, None)


def tzset() -> None:
    global variable
    variable = os.environ.get("TZ")
    forget()


def _current() -> tzinfo:
    global _zone
    if _zone is None:
        default = host.request("zone").decode()
        _zone = _find((default if variable is None else variable).removeprefix(":"))
    return _zone


def time_attribute(name: str) -> object:
    """Stand in as `time.__getattr__`, for the four attributes that describe the zone."""
    if name not in _DESCRIPTION:
        raise AttributeError(f"module 'time' has no attribute {name!r}", name=name, obj=sys.modules["time"])
    zone = _current()
    year = _EPOCH.year if zone is UTC else time.gmtime().tm_year
    seasons = (datetime(year, month, 1, tzinfo=zone) for month in (1, 7))
    winter, summer = sorted((-_seconds(day.utcoffset()), day.tzname()) for day in seasons)[::-1]
    values = (winter[0], summer[0], int(winter[0] != summer[0]), (winter[1], summer[1]))
    time.__dict__.update(zip(_DESCRIPTION, values, strict=True))
    return time.__dict__[name]


def _find(name: str) -> tzinfo:
    """Read an IANA name or a POSIX rule such as `CET-1CEST,M3.5.0,M10.5.0/3`. As in C, anything else is UTC."""
    if name in ("", "UTC", "UTC0"):
        return UTC
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name.removeprefix("/usr/share/zoneinfo/"))
    # A TZif file with no transitions follows the rule at its end. Summer time without dates is the United States'.
    header = struct.pack(">5s15x6I", b"TZif2", 0, 0, 0, 0, 1, 1) + bytes(7)
    for rule in (name, f"{name},M3.2.0,M11.1.0"):
        with suppress(ValueError):
            return ZoneInfo.from_file(io.BytesIO(2 * header + f"\n{rule}\n".encode()))
    return UTC


def convert(fields: bytes, function: str, given: str) -> bytes:
    """Do the work of `gmtime`, `localtime`, `timegm` or `mktime`. A zone's answer ends with its abbreviation."""
    zone = UTC if "gm" in function else _current()
    seconds = int(given)
    if function in ("timegm", "mktime"):
        second, minute, hour, day, month, year, _, _, summer, _ = _FIELDS.unpack(fields)
        eras, year = divmod(year + 1899 + month // 12, 400)
        days = eras * _ERA_DAYS + date(year + 1, month % 12 + 1, 1).toordinal() + day - 2 - _DAYS_BEFORE_EPOCH
        seconds = days * _DAY + hour * 3600 + minute * 60 + second
        if function == "mktime":
            seconds -= _seconds(_wall_time(_moment(seconds, zone), summer).utcoffset())
    offset, summer, name = 0, False, b"" if "gm" in function else b"UTC\0"
    if zone is not UTC:
        moment = zone.fromutc(_moment(seconds, zone))
        offset, summer = _seconds(moment.utcoffset()), bool(moment.dst())
        name = (moment.tzname() or "").encode()[:15] + b"\0"
    days, rest = divmod(seconds + offset, _DAY)
    return _ANSWER.pack(rest % 60, rest // 60 % 60, rest // 3600, *_date_fields(days), summer, offset, seconds) + name


@lru_cache(maxsize=4096)
def _date_fields(days: int) -> tuple[int, int, int, int, int]:
    """A year that does not fit its field becomes 2**30, which `compat/clock.py` turns into an error."""
    eras, ordinal = divmod(days + _DAYS_BEFORE_EPOCH, _ERA_DAYS)
    day = date.fromordinal(ordinal + 1)
    year = day.year + 400 * eras - 1900
    day_of_year = ordinal + 1 - day.replace(month=1, day=1).toordinal()
    return day.day, day.month - 1, year if -(2**31) <= year < 2**31 else 2**30, day.isoweekday() % 7, day_of_year


def _moment(seconds: int, zone: tzinfo) -> datetime:
    """The date and time that a count of seconds stands for, moved by whole eras into the range of `datetime`."""
    instant = max(seconds, _RANGE[0])
    if instant > _RANGE[1]:
        instant = _RANGE[1] - (_RANGE[1] - instant) % _ERA
    return (_EPOCH + timedelta(0, instant)).replace(tzinfo=zone)


def _wall_time(moment: datetime, summer: int) -> datetime:
    """As in glibc, a flag that disagrees with the date is believed, and takes the offset of the nearest that agrees."""
    if summer < 0 or (summer == 0 and moment.tzinfo is UTC):
        return moment
    for candidate in (moment, moment.replace(fold=1)):
        if bool(candidate.dst()) == bool(summer):
            return candidate
    for week in range(1, 380):
        for step in (-week, week):
            with suppress(OverflowError):
                if bool((candidate := moment + timedelta(weeks=step)).dst()) == bool(summer):
                    return candidate
    offset = (moment.utcoffset() or timedelta()) + timedelta(hours=1 if summer else -1)
    return moment.replace(tzinfo=timezone(offset, moment.tzname() or ""))


def _seconds(offset: timedelta | None) -> int:
    return int(offset.total_seconds()) if offset else 0
