"""Local time for a run whose `TZ` names a zone. The C library asks the host, and the host asks here."""

import io
import os
import struct
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo  # pyright: ignore[reportAttributeAccessIssue]

from . import host

_EPOCH = datetime(1970, 1, 1)
# `datetime` can hold these times, in seconds, in any zone. The calendar repeats after an era of 400 years.
_RANGE = (-62_135_000_000, 253_402_000_000)
_ERA = 146_097 * 86_400
_zone: tzinfo = UTC


def tzset() -> None:
    global _zone
    _zone = _find(os.environ.get("TZ", "").removeprefix(":"))
    year = _EPOCH.year
    # An import that leaves the host and the clock alone can be kept.
    if _zone is not UTC:
        host.request("zoned")
        year = time.gmtime().tm_year
    seasons = (datetime(year, month, 1, tzinfo=_zone) for month in (1, 7))
    winter, summer = sorted((-_seconds(day.utcoffset()), day.tzname()) for day in seasons)[::-1]
    time.__dict__.update(
        timezone=winter[0], altzone=summer[0], daylight=int(winter[0] != summer[0]), tzname=(winter[1], summer[1])
    )


def _find(name: str) -> tzinfo:
    """Read an IANA name or a POSIX rule such as `CET-1CEST,M3.5.0,M10.5.0/3`. As in C, anything else is UTC."""
    if name in ("", "UTC", "UTC0"):
        return UTC
    from zoneinfo import ZoneInfo

    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name.removeprefix("/usr/share/zoneinfo/"))
    # A TZif file with no transitions follows the rule at its end. Summer time without dates is the United States'.
    header = struct.pack(">5s15x6I", b"TZif2", 0, 0, 0, 0, 1, 1) + bytes(7)
    for rule in (name, f"{name},M3.2.0,M11.1.0"):
        with suppress(ValueError):
            return ZoneInfo.from_file(io.BytesIO(2 * header + f"\n{rule}\n".encode()))
    return UTC


def describe(_tail: bytes, reading: str, seconds: str) -> bytes:
    """Pack the offset, summer flag and name at a UTC time, or at a wall time whose `tm_isdst` is `reading`."""
    instant = max(int(float(seconds)), _RANGE[0])
    if instant > _RANGE[1]:
        instant = _RANGE[1] - (_RANGE[1] - instant) % _ERA
    moment = _EPOCH + timedelta(seconds=instant)
    if reading == "utc":
        moment = moment.replace(tzinfo=UTC).astimezone(_zone)
    else:
        moment = _wall_time(moment.replace(tzinfo=_zone), int(reading))
    name = (moment.tzname() or "").encode()
    return struct.pack("<ii15sx", _seconds(moment.utcoffset()), bool(moment.dst()), name)


def _wall_time(moment: datetime, summer: int) -> datetime:
    """As in glibc, a flag that disagrees with the date is believed, and takes the offset of the nearest that agrees."""
    if summer < 0:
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
