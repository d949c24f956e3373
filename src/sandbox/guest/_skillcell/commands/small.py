"""Commands that scripts in a shell lean on."""

import os
import re
import time

from . import run
from .common import Unsupported, parse, read, source, write, write_lines

_ESCAPES = dict(zip("abefnrtv\\", "\a\b\x1b\f\n\r\t\v\\", strict=True))


def unescape(text: str) -> str:
    def piece(found: re.Match[str]) -> str:
        if found[3]:
            return _ESCAPES.get(found[3], found[0])
        return bytes([int(found[1], 16) if found[1] else int(found[2], 8) % 256]).decode(errors="surrogateescape")

    return re.sub(r"\\(?:x([\da-fA-F]{1,2})|(0?[0-7]{1,3})|(.))", piece, text)


def echo_(args: list[str]) -> None:
    letters = ""
    while args and re.fullmatch("-[neE]+", args[0]):
        letters += args.pop(0)
    text = " ".join(args)
    write((unescape(text) if "e" in letters else text) + ("" if "n" in letters else "\n"))


def printf_(args: list[str]) -> None:
    if not (args := args[args[:1] == ["--"] :]):
        raise ValueError("missing format")
    template, *values = args

    def field(found: re.Match[str]) -> str:
        if found[1] is None:
            return unescape(found[0])
        kind = found[2]
        if kind == "%":
            return "%"
        if kind not in [*"sbdixXofeg"]:
            raise Unsupported(f"the format {found[0]}")
        value = values.pop(0) if values else ""
        if kind in "sb":
            return f"%{found[1]}s" % (unescape(value) if kind == "b" else value)
        return found[0] % (float if kind in "feg" else int)(value or 0)

    while True:
        left = len(values)
        write(re.sub(r"%([-+ #0-9.]*)(.?)|[^%]+", field, template))
        if len(values) in (0, left):
            break


def pwd_(_args: list[str]) -> None:
    write_lines([os.getcwd()])


def true_(_args: list[str]) -> int:
    return 0


def false_(_args: list[str]) -> int:
    return 1


def basename_(args: list[str]) -> None:
    path, *suffix = parse(args, "", 1)[1]
    name = os.path.basename(path.rstrip("/")) or path[:1]
    write_lines([name.removesuffix("".join(suffix)) or name])


def dirname_(args: list[str]) -> None:
    write_lines(os.path.dirname(path.rstrip("/") or path) or "." for path in parse(args, "", 1)[1])


def realpath_(args: list[str]) -> None:
    write_lines(os.path.realpath(source(path)) for path in parse(args, "m", 1)[1])


def date_(args: list[str]) -> None:
    flags, rest = parse(["+%F" if arg == "-I" else "+%FT%T%:z" if arg == "-Iseconds" else arg for arg in args], "u|utc")
    now = time.gmtime() if "u" in flags else time.localtime()
    template = rest[0] if rest else "+%a %b %e %H:%M:%S %Z %Y"
    if not template.startswith("+") or re.search(r"%\d*N", template):
        raise Unsupported(template)
    zone = time.strftime("%z", now)
    fixed = {"%s": str(int(time.time())), "%:z": f"{zone[:3]}:{zone[3:]}"} | ({"%Z": "UTC"} if "u" in flags else {})
    write_lines([time.strftime(re.sub("%:?.", lambda found: fixed.get(found[0], found[0]), template[1:]), now)])


def seq_(args: list[str]) -> None:
    if not 0 < len(args) < 4 or not all(re.fullmatch(r"-?\d+", arg) for arg in args):
        raise Unsupported("anything but one to three integers")
    *first, last = map(int, args)
    start, step = [*first, 1, 1][:2]
    write_lines(map(str, range(start, last + (1 if step > 0 else -1), step)))


def sleep_(args: list[str]) -> None:
    time.sleep(sum(float(arg.removesuffix("s")) for arg in args))


def _holds(words: list[str]) -> bool:
    numeric = {"-eq": [0], "-ne": [-1, 1], "-lt": [-1], "-le": [-1, 0], "-gt": [1], "-ge": [0, 1]}
    match words:
        case [] | [_]:
            return any(words)
        case [left, "=" | "==" | "!=" as operator, right]:
            return (left == right) == (operator != "!=")
        case [left, operator, right] if operator in numeric:
            return (int(left) > int(right)) - (int(left) < int(right)) in numeric[operator]
        case ["-z" | "-n" as operator, text]:
            return bool(text) == (operator == "-n")
        case ["-e" | "-r" | "-w" | "-x" | "-f" | "-d" | "-s" as operator, path]:
            # Only in the workspace: a test is mostly for whether something still has to be made.
            check = {"-f": os.path.isfile, "-d": os.path.isdir}.get(operator, os.path.exists)
            return check(path) and (operator != "-s" or os.path.getsize(path) > 0)
    for joint, combine in (("-o", any), ("-a", all)):
        if joint in words[1:-1]:
            at = words.index(joint, 1)
            return combine([_holds(words[:at]), _holds(words[at + 1 :])])
    if words[0] == "!":
        return not _holds(words[1:])
    raise Unsupported(f"the test {' '.join(words)!r}")


def test_(args: list[str]) -> int:
    return int(not _holds(args))


def bracket(args: list[str]) -> int:
    if args[-1:] != ["]"]:
        raise ValueError("missing ]")
    return test_(args[:-1])


def xargs_(args: list[str]) -> int:
    import shlex

    count = 0
    while count < len(args) and args[count].startswith("-"):
        count += 2 if args[count] in ("-I", "-n") else 1
    flags, _ = parse(args[:count], "0|null r|no-run-if-empty I= n|max-args=")
    command = args[count:] or ["echo"]
    text = read("-").decode(errors="surrogateescape")
    split = (
        text.split("\0") if "0" in flags else map(str.lstrip, text.split("\n")) if "I" in flags else shlex.split(text)
    )
    items = [item for item in split if item]
    if "I" in flags:
        calls = [[word.replace(flags.last("I"), item) for word in command] for item in items]
    else:
        size = int(flags.last("n", "0")) or len(items) or 1
        calls = [command + items[at : at + size] for at in range(0, len(items) or int("r" not in flags), size)]
    codes = [run(call) for call in calls]
    return 123 if any(codes) else 0
