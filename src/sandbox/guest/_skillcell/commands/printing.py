"""echo and printf, as Bash has them built in, and seq and date."""

import re
import time
from contextlib import suppress
from decimal import Context, Decimal, localcontext
from fractions import Fraction

from .common import Unsupported, at_most, complain, decode, encode, parse, write

_CONTROLS = dict(zip(b"abeEfnrtv\\", b"\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
# Each of the three has its own way to write a byte in octal.
_IN_ECHO, _IN_FORMAT, _IN_VALUE = rb"0[0-7]{0,3}", rb"[0-7]{1,3}", rb"0[0-7]{0,3}|[0-7]{1,3}"


class _Stop(Exception):
    """`\\c` ends all output."""


def _unescape(text: bytes, octal: bytes) -> tuple[bytes, bool]:
    """Return the bytes, and whether `\\c` cut them short."""
    parts = []
    digits = rb"x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}"
    for found in re.finditer(rb"(?s)\\(?:(%b)|(%b)|(.))|[^\\]+|\\" % (digits, octal), text):
        if found[1] and not found[1].startswith(b"x"):
            parts.append(chr(int(found[1][1:], 16)).encode(errors="surrogatepass"))
        elif found[1] or found[2]:
            parts.append(bytes([int(found[1][1:], 16) if found[1] else int(found[2], 8) % 256]))
        elif found[3] == b"c" and octal != _IN_FORMAT:
            return b"".join(parts), True
        elif found[3] and found[3][0] in _CONTROLS:
            parts.append(bytes([_CONTROLS[found[3][0]]]))
        else:
            parts.append(found[3] if octal == _IN_FORMAT and found[3] in (b'"', b"'", b"?") else found[0])
    return b"".join(parts), False


def echo_(args: list[str]) -> None:
    letters = ""
    while args and re.fullmatch("-[neE]+", args[0]):
        letters += args.pop(0)
    text, is_cut = encode(" ".join(args)), False
    if letters.rfind("e") > letters.rfind("E"):
        text, is_cut = _unescape(text, _IN_ECHO)
    write(text if is_cut or "n" in letters else text + b"\n")


def _leading_number(value: str, pattern: str) -> str:
    """As much of a value as is a number. If that is not all, printf fails, but goes on."""
    if value.startswith(("'", '"')):
        return str(ord(value[1:2] or "\0"))
    found = re.match(rf"\s*([-+]?(?:{pattern}))", value)
    if value and not (found and found.end() == len(value)):
        complain(f"{value}: invalid number")
    return found[1] if found else "0"


def _integer(value: str, kind: str, flags: str, precision: int | None) -> tuple[str, str]:
    """Its sign or base, and its digits."""
    text = _leading_number(value, "0[xX][0-9a-fA-F]+|0[0-7]*|[0-9]+")
    number = int(text, 16 if "x" in text.lower() else 8 if text.lstrip("-+").startswith("0") else 10)
    if not -(2**63) <= number < 2 ** (63 if kind in "di" else 64):
        raise Unsupported(f"{value}, which needs more than 64 bits,")
    number = number if kind in "di" else number % 2**64
    digits = "" if precision == number == 0 else format(abs(number), kind if kind in "xXo" else "d")
    digits = digits.zfill(precision or 0)
    if kind in "di":
        return _sign(number < 0, flags), digits
    if "#" in flags and kind == "o" and not digits.startswith("0"):
        return "", f"0{digits}"
    return f"0{kind}" if "#" in flags and number and kind in "xX" else "", digits


def _sign(is_negative: bool, flags: str) -> str:
    return "-" if is_negative else "+" if "+" in flags else " " if " " in flags else ""


def _real(value: str, kind: str, flags: str, precision: int | None) -> tuple[str, str]:
    """Bash computes with the 64 binary digits of a `long double`, which decide how a half such as 2.675 rounds."""
    if "#" in flags or re.match(r"(?i)\s*[-+]?(?:0x|inf|nan|[0-9.]+e[-+]?[0-9]{4})", value):
        raise Unsupported(f"%{flags}{kind} of {value!r}")
    text = _leading_number(value, r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
    exact, places = abs(Fraction(text)), 6 if precision is None else precision
    scale = Fraction(2) ** (64 - exact.numerator.bit_length() + exact.denominator.bit_length())
    scale /= 2 if exact * scale >= 2**64 else 1
    stored = round(exact * scale) / scale
    with localcontext(Context(prec=5000)):
        number = Decimal(stored.numerator) / stored.denominator
        places = max(places - 1, 0) if kind == "g" else places
        digits, _, power = format(number, f".{places}e").partition("e")
        exponent = int(power) if number else 0
        suffix = f"e{exponent:+03}"
        if kind == "f" or (kind == "g" and -4 <= exponent <= places):
            digits, suffix = format(number, f".{places - (exponent if kind == 'g' else 0)}f"), ""
    if kind == "g" and "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    return _sign(text.startswith("-"), flags), digits + suffix


def _field(found: re.Match[bytes], values: list[str]) -> None:
    flags, width, kind = decode(found[1]), int(found[2] or 0), decode(found[4])
    precision = None if found[3] is None else int(found[3] or 0)
    value, is_cut = values.pop(0) if values else "", False
    if kind in "sb":
        text, is_cut = _unescape(encode(value), _IN_VALUE) if kind == "b" else (encode(value), False)
        text = text[:precision]
    else:
        head, digits = (_real if kind in "feg" else _integer)(value, kind, flags, precision)
        has_zeros = "0" in flags and "-" not in flags and (kind in "feg" or precision is None)
        text = encode(head + digits.rjust(width - len(head) if has_zeros else 0, "0"))
    write(text.ljust(width) if "-" in flags else text.rjust(width))
    if is_cut:
        raise _Stop


def printf_(args: list[str]) -> None:
    if args and args[0] != "--" and re.match("-.", args[0]):
        if args[0].startswith("-v"):
            raise Unsupported("the option -v")
        return complain(f"{args[0][:2]}: invalid option (put -- before a format that starts with -)", 2)
    if not (args := args[args[:1] == ["--"] :]):
        return complain("missing format", 2)
    template, *values = args
    pieces = [*re.finditer(rb"(?s)%([-+ #0]*)([0-9]*)(?:\.([0-9]*))?(.?)|[^%]+", encode(template))]
    for piece in pieces:
        if piece[4] is not None and piece[0] != b"%%" and not re.fullmatch(b"[sbdiuxXofeg]", piece[4]):
            raise Unsupported(f"the format {decode(piece[0])}")
    with suppress(_Stop):
        while True:
            left = len(values)
            for piece in pieces:
                if piece[4] is None or piece[0] == b"%%":
                    write(b"%" if piece[4] else _unescape(piece[0], _IN_FORMAT)[0])
                else:
                    _field(piece, values)
            if len(values) in (0, left):
                break
    return None


def seq_(args: list[str]) -> None:
    if not 0 < len(args) < 4 or not all(re.fullmatch(r"(?!-[0.]+$)-?(?:[0-9]*\.)?[0-9]+", arg) for arg in args):
        raise Unsupported("anything but one to three plain numbers")
    start, step = [*args[:-1], "1", "1"][:2]
    places = max(len(text.partition(".")[2]) for text in (start, step))
    first, stride, last = (Fraction(text) * 10**places for text in (start, step, args[-1]))
    if not stride:
        raise ValueError("the step must not be 0")
    for count in range(int((last - first) // stride) + 1):
        number = first.numerator + count * stride.numerator
        write(f"{Decimal(number).scaleb(-places):f}\n" if places else f"{number}\n")


_ISO_FORMATS = {"": "+%F", "date": "+%F", "seconds": "+%FT%T%:z"}


def date_(args: list[str]) -> None:
    flags, rest = parse(args, "u|utc I?")
    if flags.last("I") not in _ISO_FORMATS:
        raise Unsupported(f"-I{flags.last('I')}")
    formats = at_most(1, rest + [_ISO_FORMATS[flags.last("I")] for _ in flags.get("I", [])])
    template = formats[0] if formats else "+%a %b %e %H:%M:%S %Z %Y"
    if not template.startswith("+"):
        raise Unsupported("setting the clock")
    seconds = int(time.time())
    now = time.gmtime(seconds) if "u" in flags else time.localtime(seconds)
    zone = time.strftime("%z", now)
    fixed = {"%s": str(seconds), "%:z": f"{zone[:3]}:{zone[3:]}", "%Z": "UTC" if "u" in flags else now.tm_zone}

    def field(found: re.Match[str]) -> str:
        if found[0] in fixed:
            return fixed[found[0]]
        if not re.fullmatch(r"%(?:[-_0]?[CdegGHIjklmMSuUVwWyY]|[-^]?[aAbBhpP]|[cDFnrRtTxXz%])", found[0]):
            raise Unsupported(f"the format {found[0]}")
        return time.strftime(found[0], now)

    write(re.sub(r"(?s)%[-_0^#+:0-9]*.?", field, template[1:]) + "\n")
