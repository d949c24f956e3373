"""Commands that scripts in a shell lean on."""

import operator
import os
import re
import time
from collections.abc import Callable, Iterator

from . import MODULE_OF, common, run
from .common import Unsupported, at_most, encode, going_on, last_name, parse, read, source, whole_number, write_lines

# The most bytes that xargs and `find -exec` give one command.
_LINE_BYTES = 128 * 1024


def pwd_(args: list[str]) -> None:
    parse(args, "L P")
    write_lines([os.getcwd()])


def true_(_args: list[str]) -> int:
    return 0


def false_(_args: list[str]) -> int:
    return 1


def basename_(args: list[str]) -> None:
    path, *suffix = at_most(2, parse(args, "", 1, flags_first=True)[1])
    write_lines([last_name(path).removesuffix("".join(suffix)) or last_name(path)])


def dirname_(args: list[str]) -> None:
    for path in parse(args, "", 1)[1]:
        write_lines([path.rstrip("/").rpartition("/")[0].rstrip("/") or ("/" if path.startswith("/") else ".")])


def realpath_(args: list[str]) -> None:
    flags, paths = parse(args, "m", 1)
    for path in map(source, paths):
        with going_on():
            # Only the last name may be missing.
            if not path or ("m" not in flags and (os.path.exists(path.rstrip("/")) or not os.path.isdir(_above(path)))):
                os.stat(path)
            write_lines([os.path.realpath(path)])


def _above(path: str) -> str:
    return os.path.dirname(path.rstrip("/")) or "."


def sleep_(args: list[str]) -> None:
    """`src/tools/shell/steps.ts` reads the same lengths, to move a session's clock."""
    seconds = 0.0
    for length in parse(args, "", 1)[1]:
        if not (found := re.fullmatch(r"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e-?[0-9])?)([smhd]?)", length)):
            raise Unsupported(f"the length {length!r}")
        seconds += float(found[1]) * {"m": 60, "h": 3600, "d": 86400}.get(found[2], 1)
    time.sleep(seconds)


def _integers(compare: Callable[[int, int], bool]) -> Callable[[str, str], bool]:
    def number(text: str) -> int:
        if not -(2**63) <= (value := whole_number(text.rstrip(" \t"), None)) < 2**63:
            raise ValueError(f"{text} is too large")
        return value

    return lambda left, right: compare(number(left), number(right))


def _on_file(check: Callable[[str], bool]) -> Callable[[str], bool]:
    """A relative path never means the skill's file: a test is mostly for whether something still has to be made."""
    return lambda path: check(common.aliases.get(path, path))


_UNARY: dict[str, Callable[[str], bool]] = {
    "-z": operator.not_,
    "-n": bool,
    "-e": _on_file(os.path.exists),
    "-f": _on_file(os.path.isfile),
    "-d": _on_file(os.path.isdir),
    "-s": _on_file(lambda path: os.path.exists(path) and os.path.getsize(path) > 0),
    "-r": _on_file(lambda path: os.access(path, os.R_OK)),
    "-w": _on_file(lambda path: os.access(path, os.W_OK)),
    "-x": _on_file(lambda path: os.access(path, os.X_OK)),
}
_BINARY: dict[str, Callable[[str, str], bool]] = {"=": operator.eq, "==": operator.eq, "!=": operator.ne}
_BINARY |= {f"-{name}": _integers(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def _holds(words: list[str]) -> bool:
    """Up to four words are read by their number, as POSIX says, so that an operand may look like an operator."""
    match words:
        case [] | [_]:
            return any(words)
        case [left, test, right] if test in _BINARY:
            return _BINARY[test](left, right)
        case [left, "-a" | "-o" as joint, right]:
            return (all if joint == "-a" else any)([left, right])
        case ["!", *rest] if len(rest) < 4:
            return not _holds(rest)
        case [test, operand] if test in _UNARY:
            return _UNARY[test](operand)
    if len(words) > 3:
        return _holds_joined(words)
    raise _failure(words)


def _failure(words: list[str]) -> Exception:
    if any(re.fullmatch("-[abcghkoptuvGLNORS]|-[no]t|-ef|[()<>]", word) for word in words):
        return Unsupported(f"the test {' '.join(words)!r}")
    return ValueError(f"{' '.join(words)!r} is not a valid test")


def _holds_joined(words: list[str]) -> bool:
    rest, alternatives = [*words], [True]
    while rest:
        negated = False
        while rest[0] == "!" and len(rest) > 1:
            negated, rest = not negated, rest[1:]
        count = 3 if len(rest) > 2 and rest[1] in _BINARY else 2 if len(rest) > 1 and rest[0] in _UNARY else 1
        joint = rest[count : count + 1]
        is_unknown = rest[0] in ("!", "(") or (count == 1 and re.fullmatch("-[a-zA-Z]", rest[0]))
        if is_unknown or joint not in ([], ["-a"], ["-o"]) or len(rest) == count + 1:
            raise _failure(words)
        alternatives[-1] &= _holds(rest[:count]) != negated
        alternatives += [True] * (joint == ["-o"])
        rest = rest[count + 1 :]
    return any(alternatives)


def test_(args: list[str]) -> int:
    return int(not _holds(args))


def bracket(args: list[str]) -> int:
    if args[-1:] != ["]"]:
        raise ValueError("missing ]")
    return test_(args[:-1])


def check_startable(name: str) -> None:
    if name not in MODULE_OF:
        raise Unsupported(f"starting {name} from another command")


def batches(command: list[str], items: list[str], most: int = 0) -> Iterator[list[str]]:
    """The command with as many of the items as fit, until none is left."""
    room = _LINE_BYTES - sum(len(encode(word)) + 1 for word in command)
    batch, size = [], 0
    for item in items:
        if batch and (len(batch) == most or size + len(encode(item)) + 1 > room):
            yield command + batch
            batch, size = [], 0
        batch.append(item)
        size += len(encode(item)) + 1
    if batch:
        yield command + batch


def _items(text: str, by_line: bool) -> list[str]:
    """Quotes and backslashes hold blanks together. A quote that is left open on its line ends the input."""
    items, plain = [], r"""[^\n'"\\]""" if by_line else r"""[^ \t\n'"\\]"""
    quoting = r"""'([^'\n]*)'|"([^"\n]*)"|\\(.?)"""
    for found in re.finditer(rf"""(?sa)\s*+(?P<item>(?:{plain}|{quoting})*)(?P<open>['"]?)""", text):
        if found["open"]:
            common.complain("a quote is not closed (with -0, quotes mean nothing)")
            break
        item = re.sub(f"(?s){quoting}", lambda part: part[part.lastindex or 0], found["item"])
        if item or (found["item"] and found.end() < len(text)):
            items.append(item)
    return items


def xargs_(args: list[str]) -> int:
    flags, command = parse(args, "0|null r|no-run-if-empty I= n|max-args=", flags_first=True)
    command, most = command or ["echo"], whole_number(flags.last("n"), 1) if "n" in flags else 0
    check_startable(command[0])
    if "I" in flags and (not flags.last("I") or (most > 1 and flags.latest("I", "n") == "n")):
        raise Unsupported("this use of -I")
    text = read("-").decode(errors="surrogateescape")
    if "0" in flags:
        items = text.removesuffix("\0").split("\0") if text else []
    else:
        items = [item.partition("\0")[0] for item in _items(text, "I" in flags)]
    if "I" in flags:
        calls = [[command[0], *(word.replace(flags.last("I"), item) for word in command[1:])] for item in items]
    else:
        calls = [*batches(command, items, most)] or ([] if "r" in flags or common.status else [command])
    codes = [run(call) for call in calls]
    return common.status or (123 if any(codes) else 0)
