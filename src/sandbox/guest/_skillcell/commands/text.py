"""Commands that show, count and cut text."""

import binascii
import os
import re
import stat
from contextlib import suppress
from io import BytesIO
from itertools import islice, takewhile
from typing import BinaryIO

from . import common
from .characters import CLASSES
from .common import (
    Unsupported,
    at_most,
    complain,
    contents,
    decode,
    encode,
    going_on,
    lines_of,
    opened,
    parse,
    read,
    status_of,
    whole_number,
    write,
)

_BLOCK = 1 << 20
_UNITS = {"": 1, "b": 512, "k": 1 << 10, "K": 1 << 10, "m": 1 << 20, "M": 1 << 20, "G": 1 << 30}


def cat_(args: list[str]) -> None:
    flags, paths = parse(args, "n|number")
    count, is_mid_line, has_printed = 0, False, False
    for path in paths or ["-"]:
        with going_on():
            data = read(path)
            if (data or has_printed) and common.is_output(path):
                complain(f"{path}: input file is output file")
                continue
            has_printed |= bool(data)
            for line in BytesIO(data) if "n" in flags else ():
                count += not is_mid_line
                write(line if is_mid_line else b"%6d\t%s" % (count, line))
                is_mid_line = not line.endswith(b"\n")
            write(b"" if "n" in flags else data)


def _part(file: BinaryIO, is_head: bool, in_bytes: bool, sign: str, count: int) -> bytes:
    if is_head and sign != "-":
        # The file may have no end.
        if in_bytes:
            blocks = (file.read(min(count - at, _BLOCK)) for at in range(0, count, _BLOCK))
            return b"".join(takewhile(bool, blocks))
        return b"".join(islice(file, min(count, 2**31 - 1)))
    items = file.read() if in_bytes else file.readlines()
    cut = max(count - 1 if sign == "+" else len(items) - count, 0)
    kept = items[:cut] if is_head else items[cut:]
    return kept if isinstance(kept, bytes) else b"".join(kept)


def _end(args: list[str], is_head: bool) -> None:
    # The old way to give the count holds only in first place, and for tail only with one file.
    is_alone = len(args) == 1 or (len(args) == 2 and not re.match("-.", args[1]))
    if args and re.fullmatch("-[0-9]+" if is_head else "[-+][0-9]+", args[0]) and (is_head or is_alone):
        args = [f"-n{args[0].removeprefix('-')}", *args[1:]]
    flags, paths = parse(args, "n|lines= c|bytes= q|quiet")
    unit = flags.latest("n", "c") or "n"
    if not (given := re.fullmatch("([-+]?)([0-9]+)([bkKmMG]?)", flags.last(unit, "10"))):
        raise Unsupported(f"the count {flags.last(unit)!r}")
    is_from_start = not is_head and any(value.startswith("+") for _, value in flags.in_order)
    sign, count, gap = "+" if is_from_start else given[1], int(given[2]) * _UNITS[given[3]], ""
    if not is_head and not is_from_start and count == 0:
        return
    for path in paths or ["-"]:
        with going_on():
            is_folder = stat.S_ISDIR(status_of(path).st_mode)
            if len(paths) > 1 and "q" not in flags:
                write(f"{gap}==> {'standard input' if path == '-' else path} <==\n")
                gap = "\n"
            if not (is_folder and is_head and sign != "-" and count == 0):
                with opened(path) as file:
                    write(_part(file, is_head, unit == "c", sign, count))


def head_(args: list[str]) -> None:
    _end(args, is_head=True)


def tail_(args: list[str]) -> None:
    _end(args, is_head=False)


def _count_words(data: bytes) -> int:
    """A character that cannot be printed neither starts a word nor ends one."""
    text = decode(data)
    spaces = {ord(char): " " for char in {*text} if CLASSES["space"](char) or char in "\xa0\u2007\u202f\u2060"}
    unprintable = {ord(char): None for char in {*text} if not CLASSES["print"](char)}
    return len(text.translate(unprintable | spaces).split())


def wc_(args: list[str]) -> None:
    flags, paths = parse(args, "l|lines w|words m|chars c|bytes")
    measures = {
        "l": lambda data: data.count(b"\n"),
        "w": _count_words,
        "m": lambda data: len(data.decode(errors="ignore") if common.encoding == "utf-8" else data),
        "c": len,
    }
    wanted = [measure for flag, measure in measures.items() if flag in (flags or "lwc")]
    size, width = 0, 1
    for path in (paths or ["-"]) if len(wanted) > 1 or len(paths) > 1 else ():
        with suppress(OSError):
            is_file = stat.S_ISREG((info := status_of(path)).st_mode)
            size += info.st_size * is_file
            width = max(width, len(str(size)), 1 if is_file else 7)

    def show(counts: list[int], label: str) -> None:
        write(" ".join([*(f"{count:>{width}}" for count in counts), *([label] if paths else [])]) + "\n")

    totals = [0] * len(wanted)
    for path in paths or ["-"]:
        with going_on():
            if os.path.isdir(common.source(path)):
                complain(f"{path}: Is a directory")
                data = b""
            else:
                data = read(path)
            counts = [measure(data) for measure in wanted]
            totals = [*map(sum, zip(totals, counts, strict=True))]
            show(counts, path)
    if len(paths) > 1:
        show(totals, "total")


def _positions(spec: str) -> range:
    found = re.fullmatch("([0-9]*)(-?)([0-9]*)", spec)
    if found and (found[1] or found[3]):
        first = int(found[1] or 1)
        last = int(found[3]) if found[3] else 1 << 62 if found[2] else first
        if 0 < first <= last:
            return range(first, last + 1)
    raise ValueError(f"{spec!r} is no valid range of positions, which are numbered from 1")


def cut_(args: list[str]) -> None:
    """GNU's -c counts bytes too."""
    flags, paths = parse(args, "d|delimiter= f|fields= c|b|characters|bytes= s")
    lists = flags.get("f", []) + flags.get("c", [])
    if len(lists) != 1 or ("c" in flags and flags.keys() & {"d", "s"}):
        raise ValueError("give one list, with -f or -c. Only -f goes with -d and -s")
    ranges = [*map(_positions, re.split("[, \t]", lists[0]))]
    separator = encode(flags.last("d", "\t")) or b"\0"
    if any(len(encode(given)) > 1 for given in flags.get("d", [])):
        raise ValueError("the delimiter must be one character of one byte")
    if separator == b"\n":
        raise Unsupported("a line feed as the delimiter")
    # Ranges that overlap count once, and in the order of the line.
    slices, end = [], 1
    for span in sorted(ranges, key=lambda span: span.start):
        slices.append(slice(max(span.start, end) - 1, span.stop - 1))
        end = max(end, span.stop)
    for _, data in contents(paths):
        for line in lines_of(data):
            if "c" in flags:
                write(b"".join(line[part] for part in slices) + b"\n")
            elif len(fields := line.split(separator)) > 1:
                write(separator.join(field for part in slices for field in fields[part]) + b"\n")
            elif "s" not in flags:
                write(line + b"\n")


_CHARACTER = rb"\\[0-3][0-7]{2}|\\[0-7]{1,2}|\\.|."
_CONTROLS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


def _byte_set(text: str) -> tuple[bytes, dict[int, str]]:
    """The bytes of one of tr's sets, and its classes by where they start."""

    def byte(written: bytes) -> int:
        if len(written) == 1:
            return written[0]
        return int(written[1:], 8) if written[1] in b"01234567" else _CONTROLS.get(written[1], written[1])

    members, classes = bytearray(), {}
    item = rb"(?s)\[:(.*?):\]|(\[=.*?=\]|\[(?:%b)\*[^]\\]*\])|(%b)(?:-(%b))?" % (_CHARACTER, _CHARACTER, _CHARACTER)
    for found in re.finditer(item, encode(text)):
        if found[2]:
            raise Unsupported(decode(found[2]))
        if found[3]:
            first, last = byte(found[3]), byte(found[4] or found[3])
            if first > last:
                raise ValueError(f"the range {decode(found[0])} is backwards")
            members += bytes(range(first, last + 1))
        elif (name := decode(found[1])) in CLASSES:
            classes[len(members)] = name
            members += bytes(code for code in range(128) if CLASSES[name](chr(code)))
        else:
            raise ValueError(f"there is no character class {name!r}")
    return bytes(members), classes


def tr_(args: list[str]) -> None:
    flags, sets = parse(args, "d|delete s|squeeze-repeats c|complement", 1, flags_first=True)
    at_most(1 if "d" in flags and "s" not in flags else 2, sets)
    if len(sets) == 1 and ("d" in flags) == ("s" in flags):
        raise ValueError("missing operand")
    (first, first_classes), (last, last_classes) = _byte_set(sets[0]), _byte_set(sets[-1])
    if "c" in flags:
        first = bytes(byte for byte in range(256) if byte not in first)
    table = None
    if len(sets) > 1 and "d" not in flags:
        cases = ("upper", "lower")
        is_aligned = all(name in cases and first_classes.get(at) in cases for at, name in last_classes.items())
        if last_classes and ("c" in flags or not is_aligned or (len(first) > len(last) and sets[1].endswith(":]"))):
            raise Unsupported("a class in the second set, other than to change case,")
        if (first and not last) or ("c" in flags and first_classes and len({*last}) > 1):
            raise ValueError("the second set does not fit the first")
        table = bytes.maketrans(first, last.ljust(len(first), last[-1:] or b" ")[: len(first)])
    data = read("-").translate(table, first if "d" in flags else b"")
    if "s" in flags and (squeezed := last if len(sets) > 1 else first):
        data = re.sub(b"([%s])\\1+" % re.escape(squeezed), rb"\1", data)
    write(data)


def base64_(args: list[str]) -> None:
    flags, paths = parse(args, "d|decode w|wrap=")
    width = whole_number(flags.last("w", "76"))
    for _, data in contents(at_most(1, paths)):
        if "d" not in flags:
            text = binascii.b2a_base64(data, newline=False)
            write(b"".join(text[at : at + width] + b"\n" for at in range(0, len(text), width)) if width else text)
            continue
        # Padding may come in the middle. What can be decoded before a fault is printed.
        text, at = data.replace(b"\n", b""), 0
        while at < len(text) and (run := re.compile(rb"([A-Za-z0-9+/]*)(={0,2})").match(text, at)):
            digits, padding = run[1], -len(run[1]) % 4
            write(binascii.a2b_base64((digits[:-1] if padding == 3 else digits) + b"=="))
            at += len(digits) + padding
            if len(run[2]) < padding or (not padding and at < len(text)):
                raise ValueError("invalid input")


def _digests(algorithm: str, args: list[str]) -> None:
    import hashlib

    for path, data in contents(parse(args, "")[1]):
        shown = path.translate({10: "\\n", 13: "\\r", 92: "\\\\"})
        write("\\" * (shown != path) + f"{hashlib.new(algorithm, data).hexdigest()}  {shown}\n")


def md5sum_(args: list[str]) -> None:
    _digests("md5", args)


def sha256sum_(args: list[str]) -> None:
    _digests("sha256", args)
