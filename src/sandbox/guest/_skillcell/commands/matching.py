"""grep and sed, on Python's regular expressions."""

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from . import common
from .common import Flags, Unsupported, contents, encode, lines_of, parse, source, walk, write, write_lines

CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "punct": r"\041-\057\072-\100\133-\140\173-\176",
    "space": r" \t\n\r\f\v",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_BRACKET = r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]"


def _translate(pattern: str, extended: bool, escapes: str = "") -> str:
    """Turn a POSIX expression into Python's. In brackets a backslash is itself, except before one of `escapes`."""

    def piece(found: re.Match[str]) -> str:
        text, at = found[0], found.start()
        if text[0] == "[":
            inner = re.sub(
                rf"\[:(\w+):\]|\\{f'(?![{escapes}])' if escapes else ''}|[\[&|~]",
                lambda part: CLASSES.get(part[1], "") if part[1] else f"\\{part[0]}",
                text[1:-1],
            )
            return f"[{inner}]"
        if text in (r"\<", r"\>"):
            return r"\b"
        if extended:
            return text
        starts = at == 0 or pattern[:at].endswith((r"\(", r"\|"))
        ends = found.end() == len(pattern) or pattern[found.end() :].startswith((r"\)", r"\|"))
        if text[-1] in "(){}|+?":
            return text[1] if len(text) == 2 else f"\\{text}"
        plain = {"^": not starts, "$": not ends, "*": starts or pattern[:at] == "^"}.get(text)
        return f"\\{text}" if plain else text

    return re.sub(rf"{_BRACKET}|\\.|[(){{}}|+?^$*]", piece, pattern)


def _compile(pattern: str, ignore_case: bool) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    except re.error as error:
        raise ValueError(f"the pattern is not valid: {error.msg}") from None


_GREP = (
    "i|ignore-case v|invert-match n|line-number c|count l|files-with-matches L o|only-matching q|quiet s r|R|recursive "
    "E|extended-regexp F|fixed-strings P w|word-regexp x h H a I e|regexp= m|max-count= A= B= C|context= include= "
    "exclude= exclude-dir= color"
)


def _searched(paths: list[str], flags: Flags) -> Iterator[str]:
    def named(name: str, flag: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in flags.get(flag, []))

    for given in paths or ["."]:
        top = source(given)
        for path in walk(top) if "r" in flags else [top]:
            *folders, name = path[len(top) :].split("/") if path != top else [os.path.basename(path)]
            if ("r" in flags and os.path.isdir(path)) or any(named(folder, "exclude-dir") for folder in folders):
                continue
            if ("include" not in flags or named(name, "include")) and not named(name, "exclude"):
                if "s" in flags and not os.path.isfile(path):
                    common.status = 1
                else:
                    yield path if paths else path.removeprefix("./")


def grep_(args: list[str]) -> int:
    flags, paths = parse(args, _GREP)
    if "e" not in flags and not paths:
        raise ValueError("missing pattern")
    patterns = [
        re.escape(text) if "F" in flags else text if "P" in flags else _translate(text, "E" in flags)
        for text in "\n".join(flags.get("e") or [paths.pop(0)]).split("\n")
    ]
    frame = "^(?:{})$" if "x" in flags else r"(?<!\w)(?:{})(?!\w)" if "w" in flags else "{}"
    pattern = _compile(frame.format("|".join(patterns)), "i" in flags)
    before, after = (int(flags.last(flag, flags.last("C", "0"))) for flag in "BA")
    many = len(paths) > 1 or ("r" in flags and (not paths or os.path.isdir(source(paths[0]))))
    labelled = "H" in flags or (many and "h" not in flags)
    files = [*_searched(paths, flags)] if paths or "r" in flags else ["-"]
    found = printed = False
    for path, data in contents(files) if files else ():
        lines = [] if b"\0" in data and "I" in flags else lines_of(data)
        hits = [at for at, line in enumerate(lines) if bool(pattern.search(line)) != ("v" in flags)]
        hits = hits[: int(flags.last("m"))] if "m" in flags else hits
        found = found or bool(hits)
        if flags.keys() & {"q", "l", "L"}:
            write_lines([path] if "q" not in flags and bool(hits) == ("l" in flags) else [])
        elif "c" in flags:
            write_lines([f"{path}:{len(hits)}" if labelled else str(len(hits))])
        elif hits and b"\0" in data and "a" not in flags:
            write_lines([f"grep: {path}: binary file matches"])
        else:
            marked, last = set(hits), -2
            for at in sorted({at for hit in hits for at in range(max(hit - before, 0), hit + after + 1)}):
                if at >= len(lines):
                    break
                if printed and at > last + 1 and flags.keys() & {"A", "B", "C"}:
                    write("--\n")
                printed, last = True, at
                labels = [path] * labelled + [str(at + 1)] * ("n" in flags)
                texts = [hit[0] for hit in pattern.finditer(lines[at]) if hit[0]] if "o" in flags else [lines[at]]
                write_lines((":" if at in marked else "-").join([*labels, text]) for text in texts)
    if found and "q" in flags:
        common.status = 0
    return 2 if common.status else int(not found)


_ADDRESS = r"\d+|\$|/(?:\\.|[^/\\])*/"
_COMMAND = re.compile(
    rf"[\s;]*(?:(?P<first>{_ADDRESS})(?:,(?P<last>{_ADDRESS}))?)?\s*(?P<negated>!)?\s*(?:(?P<verb>[pdq])|"
    r"s(?P<mark>[^\\\n])(?P<pattern>(?:\\.|(?!(?P=mark)).)*)(?P=mark)(?P<new>(?:\\.|(?!(?P=mark)).)*)(?P=mark)"
    r"(?P<flags>[giIp]*))[ \t]*(?:[;\n][\s;]*|$)",
    re.DOTALL,
)


class _Edit:
    """One command of a sed script: `p`, `d`, `q` or `s`, on some lines."""

    def __init__(self, found: re.Match[str], extended: bool) -> None:
        self.verb, self.flags, self.negated = found["verb"], found["flags"] or "", bool(found["negated"])
        self.extended, self.in_range = extended, False
        self.first, self.last = found["first"], found["last"]
        if not self.verb:
            mark = found["mark"]
            # An escaped separator stands for itself, and in brackets it has no other meaning.
            text = re.sub(r"\\.", lambda pair: f"[{mark}]" if pair[0][1] == mark else pair[0], found["pattern"])
            self.pattern, self.new = self.expression(text, "i" in self.flags.lower()), found["new"]
            if re.search(r"(?<!\\)\\[ULEul]", self.new):
                raise Unsupported("changing case")

    def expression(self, text: str, ignore_case: bool = False) -> re.Pattern[str]:
        if not text:
            raise Unsupported("an empty pattern")
        return _compile(_translate(text, self.extended, "nt"), ignore_case)

    def applies(self, line: str, number: int, total: int) -> bool:
        def at(address: str, compare: Callable[[int, int], bool] = int.__eq__) -> bool:
            if address[0] == "/":
                return bool(self.expression(address[1:-1]).search(line))
            return compare(number, total if address == "$" else int(address))

        chosen = self.in_range or not self.first or at(self.first)
        if chosen and self.last:
            # A pattern that ends a range is not tried on the line that starts it.
            self.in_range = (not self.in_range and self.last[0] == "/") or not at(self.last, int.__ge__)
        return chosen != self.negated

    def replacement(self, found: re.Match[str]) -> str:
        def piece(part: re.Match[str]) -> str:
            letter = part[1] or "0"
            if letter.isdigit() and int(letter) > self.pattern.groups:
                raise ValueError(f"the pattern has no group {letter}")
            return (
                found[int(letter)] or "" if letter.isdigit() else {"n": "\n", "t": "\t", "r": "\r"}.get(letter, letter)
            )

        return re.sub(r"(?s)&|\\(.)", piece, self.new)


def _edited(data: bytes, script: str, flags: Flags) -> bytes:
    edits, at = [], 0
    while at < len(script):
        if not (found := _COMMAND.match(script, at)):
            raise Unsupported(f"the command {script[at:]!r} (there are only s, p, d and q)")
        edits.append(_Edit(found, "E" in flags))
        at = found.end()
    lines, out, ends_open = lines_of(data), [], False
    for number, line in enumerate(lines, 1):
        verb, count_before = None, len(out)
        for edit in edits:
            if not edit.applies(line, number, len(lines)):
                continue
            verb, count = edit.verb, 0
            if not verb:
                line, count = edit.pattern.subn(edit.replacement, line, count=int("g" not in edit.flags))
            if verb == "p" or (count and "p" in edit.flags):
                out.append(line)
            if verb in ("d", "q"):
                break
        if verb != "d" and "n" not in flags:
            out.append(line)
        ends_open = number == len(lines) and len(out) > count_before and not data.endswith(b"\n")
        if verb == "q":
            break
    return encode("\n".join(out) + ("\n" if out and not ends_open else ""))


def sed_(args: list[str]) -> None:
    backup = next((arg[2:] for arg in args if arg.startswith("-i.")), "")
    # macOS wants `-i ''`.
    args = ["-i" if arg.startswith("-i.") else arg for at, arg in enumerate(args) if arg or args[at - 1] != "-i"]
    flags, paths = parse(args, "n|quiet E|r|regexp-extended i|in-place e|expression=")
    if "e" not in flags and not paths:
        raise ValueError("missing script")
    script = "\n".join(flags.get("e") or [paths.pop(0)])
    if "i" not in flags:
        parts = [data for _, data in contents(paths) if data]
        joined = b"".join(part.removesuffix(b"\n") + b"\n" for part in parts[:-1]) + b"".join(parts[-1:])
        return write(_edited(joined, script, flags))
    if not paths:
        raise ValueError("-i needs a file")
    for path, data in contents(paths):
        for name, content in {path + backup: data, path: _edited(data, script, flags)}.items():
            with open(name, "wb") as file:
                file.write(content)
