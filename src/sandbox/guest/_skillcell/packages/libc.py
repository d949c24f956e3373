"""Functions of the C library that Emscripten writes in JavaScript, for the libraries of wheels that import them."""

import ctypes
import re
from datetime import date
from functools import cache
from typing import Any

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_DAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]
_SHORTHANDS = {
    **{"c": "%a %b %e %H:%M:%S %Y", "D": "%m/%d/%y", "x": "%m/%d/%y", "F": "%Y-%m-%d"},
    **{"r": "%I:%M:%S %p", "R": "%H:%M", "T": "%H:%M:%S", "X": "%H:%M:%S", "n": " ", "t": " "},
}
# Each number's field, its least and greatest values, and what is added to it.
_NUMBERS = {
    **dict.fromkeys("de", ("mday", 1, 31, 0)),
    **dict.fromkeys("Hk", ("hour", 0, 23, 0)),
    **dict.fromkeys("Il", ("hour12", 1, 12, 0)),
    "C": ("century", 0, 99, 0),
    "j": ("yday", 1, 366, -1),
    "m": ("mon", 1, 12, -1),
    "M": ("min", 0, 59, 0),
    "S": ("sec", 0, 61, 0),
    "u": ("wday", 1, 7, 0),
    "w": ("wday", 0, 6, 0),
    "y": ("year2", 0, 99, 0),
    "Y": ("year", 0, 9999, -1900),
}
_NAMES = {
    **dict.fromkeys("aA", ("wday", _DAYS)),
    **dict.fromkeys("bBh", ("mon", _MONTHS)),
    "p": ("afternoon", ["am", "pm"]),
}
_SPACE = " \t\n\v\f\r"


class _Time(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int)
        for name in ["sec", "min", "hour", "mday", "mon", "year", "wday", "yday", "isdst", "gmtoff"]
    ]


def _read(directive: str, text: str, fields: dict[str, int]) -> str:
    """Read one conversion into `fields`, and return the rest of the text. Raise `ValueError` if it does not match."""
    if directive in _NUMBERS:
        field, least, greatest, offset = _NUMBERS[directive]
        text, digits = text.lstrip(_SPACE), ""
        # A digit is taken only if the number could then still be in range, as glibc has it.
        for digit in text[: len(str(greatest))]:
            if digit not in "0123456789" or int(f"{digits}0") > greatest:
                break
            digits += digit
        if least <= int(digits) <= greatest:
            fields[field] = int(digits) % 7 if field == "wday" else int(digits) + offset
            return text[len(digits) :]
    elif directive in _NAMES:
        field, names = _NAMES[directive]
        for number, name in enumerate(names):
            for form in (name, name[:3]):
                if text[: len(form)].lower() == form:
                    fields[field] = number
                    return text[len(form) :]
    elif directive == "z" and (zone := re.match(r"\s*(?:Z|([-+])(\d\d)(?::?([0-5]\d)|(?!:?\d)))", text, re.ASCII)):
        fields["gmtoff"] = (-60 if zone[1] == "-" else 60) * (int(zone[2] or 0) * 60 + int(zone[3] or 0))
        return text[zone.end() :]
    elif directive == "Z":
        return re.sub(r"^\s*\S*", "", text, flags=re.ASCII)
    elif directive == "%" and text.startswith("%"):
        return text[1:]
    raise ValueError


def _match(pattern: str, text: str, fields: dict[str, int]) -> str:
    for directive, literal in re.findall(r"(?s)%[-_0^#]*[EO]?(.)|(.)", pattern):
        if directive in _SHORTHANDS:
            text = _match(_SHORTHANDS[directive], text, fields)
        elif directive:
            text = _read(directive, text, fields)
        elif literal in _SPACE:
            text = text.lstrip(_SPACE)
        elif literal != "%" and text.startswith(literal):
            text = text[1:]
        else:
            raise ValueError
    return text


def _complete(fields: dict[str, int], time: _Time) -> None:
    """Set the fields that were read, and those that follow from them."""
    if "hour12" in fields:
        fields["hour"] = fields["hour12"] % 12 + 12 * fields.get("afternoon", 0)
    if "century" in fields:
        fields["year"] = fields["century"] * 100 + fields.get("year2", 0) - 1900
    elif "year2" in fields:
        fields["year"] = fields["year2"] + (100 if fields["year2"] < 69 else 0)
    for name in fields.keys() & vars(_Time).keys():
        setattr(time, name, fields[name])
    if not fields.keys() & {"year", "mon", "mday"} or not 0 <= time.mon < 12:
        return
    # The calendar repeats every 400 years, and `date` has no year 0.
    year = (time.year + 1900) % 400 + 400
    new_year = date(year, 1, 1).toordinal()
    if "yday" in fields and "wday" not in fields:
        day = date.fromordinal(new_year + time.yday)
        if day.year != year:
            raise ValueError
        time.mon, time.mday = fields.get("mon", day.month - 1), fields.get("mday", day.day)
    ordinal = date(year, time.mon + 1, 1).toordinal() + time.mday - 1
    time.wday, time.yday = fields.get("wday", ordinal % 7), fields.get("yday", ordinal - new_year)


def strptime(text: int, pattern: int, time: int, _locale: int = 0) -> int:
    """As glibc's in the C locale. The week numbers and `%s` match nothing."""
    given, fields = ctypes.string_at(text).decode("latin-1"), dict[str, int]()
    try:
        rest = _match(ctypes.string_at(pattern).decode("latin-1"), given, fields)
        _complete(fields, _Time.from_address(time))
    except ValueError:
        return 0
    return text + len(given) - len(rest)


@cache
def _callback(name: str) -> Any:
    return ctypes.PYFUNCTYPE(ctypes.c_void_p, *[ctypes.c_void_p] * (4 if name == "strptime_l" else 3))(strptime)


def slot_of(name: str) -> int:
    return ctypes.cast(_callback(name), ctypes.c_void_p).value or 0
