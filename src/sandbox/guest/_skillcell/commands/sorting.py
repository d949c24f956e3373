"""sort and uniq. They compare bytes, which is the order of C.UTF-8."""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

from .common import Unsupported, at_most, encode, lines_of, parse, read, require_byte_order, write

_NUMBER = re.compile(rb"[ \t]*(-?(?:\d+\.?\d*|\.\d+))([kKMGTPEZY]?)")


def _number(text: bytes) -> Decimal:
    return Decimal(found[1].decode() if (found := _NUMBER.match(text)) else 0)


def _size(text: bytes) -> tuple[int, Decimal]:
    """The unit counts first, so 2000K comes before 1M."""
    number, found = _number(text), _NUMBER.match(text)
    unit = b" KMGTPEZY".find(found[2].upper()) if found and number else 0
    return -unit if number < 0 else unit, number


def _version(text: bytes) -> tuple[object, ...]:
    """Dot files come first. Suffixes such as `.tar.gz` count only between names that are otherwise equal."""

    def rank(byte: int) -> int:
        return -1 if byte == ord("~") else byte if bytes([byte]).isalpha() else byte + 256

    def runs(part: bytes) -> list[tuple[list[int], int]]:
        found = re.findall(rb"(?s)(?=.)(\D*)(\d*)", part)
        return [*(([*map(rank, letters), 0], int(digits or 0)) for letters, digits in found), ([0], 0)]

    kind = {b"": 0, b".": 1, b"..": 2}.get(text, 3 if text.startswith(b".") else 4)
    return kind, runs(re.sub(rb"(?:\.[A-Za-z~][A-Za-z0-9~]*)+\Z", b"", text)), runs(text)


_ORDERS: dict[str, Callable[[bytes], Any]] = {"n": _number, "h": _size, "V": _version}


class _Key(NamedTuple):
    first: int
    last: int | None
    letters: str
    separator: bytes

    def of(self, line: bytes) -> Any:
        if (self.first, self.last) != (1, None):
            fields = line.split(self.separator) if self.separator else re.findall(rb"[ \t]*[^ \t]+|[ \t]+", line)
            line = self.separator.join(fields[self.first - 1 : self.last])
        line = line.upper() if "f" in self.letters else line
        order = self.letters.strip("fr")
        return _ORDERS[order](line) if order else line


def _key(spec: str, inherited: str, separator: bytes) -> _Key:
    if not (found := re.fullmatch(r"([0-9]+)([rnhfV]*)(?:,([0-9]+)([rnhfV]*))?", spec)):
        raise Unsupported(f"the key {spec}")
    first, last = int(found[1]), int(found[3]) if found[3] else None
    if 0 in (first, last):
        raise ValueError("fields are numbered from 1")
    given = found[2] + (found[4] or "") or inherited
    letters = "".join(letter for letter in "fnhVr" if letter in given)
    if len(letters.strip("fr")) > 1:
        raise ValueError(f"the options -{letters.strip('fr')} do not go together")
    return _Key(first, last, letters, separator)


def sort_(args: list[str]) -> None:
    flags, paths = parse(args, "r|reverse n|numeric-sort h V u|unique f|ignore-case s k|key= t= o|output=")
    require_byte_order()
    if any(re.match(r"\+[0-9]", path) for path in paths):
        raise Unsupported("a key written as +N")
    separator = b"\0" if flags.last("t") == "\\0" else encode(flags.last("t"))
    if "t" in flags and (len(separator) != 1 or len({*flags["t"]}) > 1):
        raise ValueError("-t takes one character of one byte")
    if len({*flags.get("o", [])}) > 1:
        raise ValueError("there can be only one output file")
    inherited = "".join(flag for flag in flags if flag in "rnhfV")
    keys = [_key(spec, inherited, separator) for spec in flags.get("k", ["1"])]
    lines = [line for path in paths or ["-"] for line in lines_of(read(path))]
    if not flags.keys() & {"s", "u"}:
        lines.sort(reverse="r" in flags)
    for key in reversed(keys):
        lines.sort(key=key.of, reverse="r" in key.letters)
    if "u" in flags:
        lines = [next(same) for _, same in groupby(lines, lambda line: [key.of(line) for key in keys])]
    data = b"".join(line + b"\n" for line in lines)
    if "o" not in flags:
        return write(data)
    with open(flags.last("o"), "wb") as file:
        file.write(data)


def uniq_(args: list[str]) -> None:
    flags, paths = parse(args, "c|count d|repeated u|unique i|ignore-case")
    if len(at_most(2, paths)) > 1:
        raise Unsupported("an output file")
    for _, group in groupby(lines_of(read(paths[0] if paths else "-")), bytes.upper if "i" in flags else None):
        first, *rest = group
        if ("u" if rest else "d") not in flags:
            write(b"%7d %s\n" % (len(rest) + 1, first) if "c" in flags else first + b"\n")
