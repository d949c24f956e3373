"""What the commands share: flags, operands, output and complaints."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, BinaryIO

name = ""
status = 0
# The active skill's folder, and where the words lead that name its files by where it was installed.
skill: str | None = None
aliases: dict[str, str] = {}
# A session gives a command pipes. These are the files that they stand for, if the line redirects them.
input_file: str | None = None
output_file: str | None = None
# The packages that a confined process has, and the host's command that adds one.
confined_packages: list[str] = []
add_command = "skillcell packages add {}"
# In the locale C this is ASCII, and every other byte is a character of its own.
encoding = "utf-8"
# Whether a command is to stop where it would first read or print, having found its words supported.
is_rehearsal = False

_FAIL_WITH_2 = ("[", "diff", "grep", "ls", "sort", "tar", "test")


class Unsupported(Exception):
    """The real command has it. To pass over it would give a wrong result."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{name}: {what} is not supported here. Use Python for that.")
        self.command = name


class Rehearsed(Exception):
    pass


def locale_of(category: str) -> str:
    return os.environ.get("LC_ALL") or os.environ.get(category) or os.environ.get("LANG") or "C"


def use_locale() -> None:
    global encoding
    encoding = "utf-8" if re.search("(?i)utf-?8", locale_of("LC_CTYPE")) else "ascii"


def require_byte_order() -> None:
    if (wanted := locale_of("LC_COLLATE")).partition(".")[0] not in ("C", "POSIX"):
        raise Unsupported(f"sorting in the locale {wanted} (set LC_ALL=C)")


class Flags(dict[str, list[str]]):
    """The values of each flag, by its first spelling."""

    def __init__(self) -> None:
        self.in_order: list[tuple[str, str]] = []

    def last(self, flag: str, default: str = "") -> str:
        return self[flag][-1] if flag in self else default

    def latest(self, *rivals: str) -> str:
        """Of flags that override one another, the one that counts."""
        return next((flag for flag, _ in reversed(self.in_order) if flag in rivals), "")


def parse(args: list[str], spec: str, operands: int = 0, *, flags_first: bool = False) -> tuple[Flags, list[str]]:
    """Split arguments as GNU tools do.

    In `spec`, `n|lines=` is a flag with two spellings that takes a value, and `i?` one whose value may be attached.
    """
    known = {
        spelling: (item.rstrip("=?").split("|")[0], item[-1])
        for item in spec.split()
        for spelling in item.rstrip("=?").split("|")
    }
    flags, rest, pending = Flags(), [], iter(args)

    def take(shown: str, attached: str | None) -> bool:
        is_long = shown.startswith("--")
        spelling = shown[1 + is_long :]
        if spelling not in known or is_long != (len(spelling) > 1):
            raise Unsupported(f"the option {shown}")
        flag, kind = known[spelling]
        if is_long and attached is not None and kind not in "=?":
            raise ValueError(f"{shown} takes no value")
        value = next(pending, None) if kind == "=" and attached is None else attached or "" if kind in "=?" else ""
        if value is None:
            raise ValueError(f"{shown} needs a value")
        if flag == "color" and value not in ("", "auto", "never"):
            raise Unsupported(f"--color={value}")
        flags.setdefault(flag, []).append(value)
        flags.in_order.append((flag, value))
        return kind in "=?"

    for arg in pending:
        if arg == "--":
            rest += pending
        elif arg.startswith("--"):
            spelling, equals, value = arg.partition("=")
            take(spelling, value if equals else None)
        elif arg.startswith("-") and arg != "-":
            for at, letter in enumerate(arg[1:], 2):
                if take(f"-{letter}", arg[at:] or None):
                    break
        else:
            rest += [arg, *pending] if flags_first else [arg]
    if len(rest) < operands:
        raise ValueError("missing operand")
    return flags, rest


def at_most(count: int, operands: list[str]) -> list[str]:
    if len(operands) > count:
        raise ValueError(f"extra operand {operands[count]!r}")
    return operands


def whole_number(text: str, least: int | None = 0) -> int:
    if not re.fullmatch(r"[ \t]*[-+]?[0-9]+", text) or (least is not None and int(text) < least):
        raise ValueError(f"invalid number {text!r}")
    return int(text)


def warn(problem: object) -> None:
    if isinstance(problem, OSError) and problem.strerror:
        problem = f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror
    sys.stdout.flush()
    print(f"{name}: {problem}", file=sys.stderr, flush=True)


def complain(problem: object, code: int = 0) -> None:
    global status
    status = code or (2 if name in _FAIL_WITH_2 else 1)
    warn(problem)


@contextmanager
def going_on() -> Iterator[None]:
    """One bad operand fails the command, but the others are still done."""
    try:
        yield
    except OSError as error:
        complain(error)


def source(path: str) -> str:
    """Where to read from. Instructions name a skill's files as if from its own folder."""
    if is_rehearsal:
        raise Rehearsed
    if skill and path and not os.path.lexists(path) and os.path.exists(inside := os.path.join(skill, path)):
        return inside
    return aliases.get(path, path)


def opened(path: str) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if path == "-" else open(source(path), "rb")


def read(path: str) -> bytes:
    with opened(path) as file:
        return file.read()


def status_of(path: str) -> os.stat_result:
    """`-` is stdin."""
    return os.stat(source(path) if path != "-" else input_file or 0)


def is_output(path: str) -> bool:
    """Whether the command prints to the file that it is about to read."""
    info = status_of(path)
    return stat.S_ISREG(info.st_mode) and os.path.samestat(info, os.stat(output_file or 1))


def contents(paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each file that can be read, or else stdin."""
    for path in paths or ["-"]:
        try:
            data = read(path)
        except OSError as error:
            complain(error)
        else:
            yield path, data


def decode(data: bytes) -> str:
    """Bytes that are no characters become surrogates, and come out of `write` as they were."""
    return data.decode(encoding, "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def lines_of[Text: (str, bytes)](text: Text) -> list[Text]:
    """Without their line feeds."""
    lines: list[Any] = text.split("\n") if isinstance(text, str) else text.split(b"\n")
    return lines if lines[-1] else lines[:-1]


def write(data: str | bytes) -> None:
    if is_rehearsal:
        raise Rehearsed
    sys.stdout.buffer.write(encode(data) if isinstance(data, str) else data)


def write_lines(lines: Iterable[str]) -> None:
    write("".join(f"{line}\n" for line in lines))


def quoted(path: str) -> str:
    """A name as `-v` shows it."""
    if "'" in path and not re.search(r'[!"#$&()*;<=>?[\\^`{|}~]', path):
        return f'"{path}"'
    return "'{}'".format(path.replace("'", "'\\''"))


def is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def last_name(path: str) -> str:
    return os.path.basename(path.rstrip("/")) or path[:1]


def children(folder: str) -> list[str]:
    return [os.path.join(folder, child) for child in sorted(os.listdir(folder))]


def walk(path: str) -> Iterator[str]:
    """A path and all that is below it, in order of name."""
    yield path
    if is_real_folder(path):
        for child in children(path):
            yield from walk(child)


def human(size: int) -> str:
    """Rounded up, as with `-h`."""
    if size < 1024:
        return str(size)
    power = next(power for power in range(1, 5) if size <= 1023 * 1024**power)
    tenths = -(-size * 10 // 1024**power)
    return f"{tenths / 10 if tenths < 100 else -(-size // 1024**power)}{' KMGT'[power]}"
