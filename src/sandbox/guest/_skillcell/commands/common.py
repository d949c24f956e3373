"""What the commands share: flags, operands, output and complaints."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

name = ""
status = 0
# The active skill's folder.
skill: str | None = None


class Unsupported(Exception):
    """The real command has it. To pass over it would give a wrong result."""


class Flags(dict[str, list[str]]):
    """The values of each flag, by its first spelling."""

    def last(self, flag: str, default: str = "") -> str:
        return self[flag][-1] if flag in self else default


def parse(args: list[str], spec: str, operands: int = 0) -> tuple[Flags, list[str]]:
    """Split arguments as GNU tools do. In `spec`, `n|lines=` is a flag with two spellings that takes a value."""
    known = {
        spelling: (item.rstrip("=").split("|")[0], item.endswith("="))
        for item in spec.split()
        for spelling in item.rstrip("=").split("|")
    }
    flags, rest, pending = Flags(), [], iter(args)

    def take(spelling: str, shown: str, attached: str | None) -> bool:
        if spelling not in known:
            raise Unsupported(f"the option {shown}")
        flag, has_value = known[spelling]
        value = (next(pending, None) if attached is None else attached) if has_value else ""
        if value is None:
            raise ValueError(f"{shown} needs a value")
        flags.setdefault(flag, []).append(value)
        return has_value

    for arg in pending:
        if arg == "--":
            rest += pending
        elif arg.startswith("--"):
            spelling, equals, value = arg[2:].partition("=")
            take(spelling, f"--{spelling}", value if equals else None)
        elif arg.startswith("-") and arg != "-":
            for at, letter in enumerate(arg[1:], 2):
                if take(letter, f"-{letter}", arg[at:] or None):
                    break
        else:
            rest.append(arg)
    if len(rest) < operands:
        raise ValueError("missing operand")
    return flags, rest


def complain(problem: object) -> None:
    global status
    status = 1
    if isinstance(problem, OSError) and problem.strerror:
        problem = f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror
    print(f"{name}: {problem}", file=sys.stderr)


@contextmanager
def going_on() -> Iterator[None]:
    """One bad operand fails the command, but the others are still done."""
    try:
        yield
    except OSError as error:
        complain(error)


def source(path: str) -> str:
    """Where to read from. Instructions name a skill's files as if from its own folder."""
    if skill and not os.path.lexists(path) and os.path.exists(inside := os.path.join(skill, path)):
        return inside
    return path


def read(path: str) -> bytes:
    if path == "-":
        return sys.stdin.buffer.read()
    with open(source(path), "rb") as file:
        return file.read()


def contents(paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each file that can be read, or else stdin."""
    for path in paths or ["-"]:
        try:
            data = read(path)
        except OSError as error:
            complain(error)
        else:
            yield path, data


def lines_of(data: bytes) -> list[str]:
    """Without their line feeds. Bytes that are not UTF-8 come out of `write` as they were."""
    lines = data.decode(errors="surrogateescape").split("\n")
    return lines if lines[-1] else lines[:-1]


def all_lines(paths: list[str]) -> list[str]:
    return [line for _, data in contents(paths) for line in lines_of(data)]


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def write(data: str | bytes) -> None:
    sys.stdout.buffer.write(encode(data) if isinstance(data, str) else data)


def write_lines(lines: Iterable[str]) -> None:
    write("".join(f"{line}\n" for line in lines))


def walk(path: str) -> Iterator[str]:
    """A path and all that is below it, in order of name."""
    yield path
    if os.path.isdir(path) and not os.path.islink(path):
        for child in sorted(os.listdir(path)):
            yield from walk(os.path.join(path, child))


def human(size: int) -> str:
    """Rounded up, as with `-h`."""
    power = min(max(size.bit_length() - 1, 0) // 10, 3)
    if power == 0:
        return str(size)
    tenths = -(-size * 10 // 1024**power)
    return f"{tenths / 10 if tenths < 100 else -(-size // 1024**power)}{' KMG'[power]}"
