"""sed, with the commands s, p, d and q."""

import os
import re
import stat
from collections.abc import Iterable, Iterator

from .characters import read_bracket
from .common import Unsupported, complain, decode, encode, lines_of, parse, read, source, warn, write
from .patterns import NO_DIGIT_CLASS, Pattern, Reader

type Address = int | Pattern | None

# The address `$`.
_LAST = -1
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
_CODE = r"\\(?:x([0-9a-fA-F]{1,2})|o([0-7]{1,3})|d([0-9]{1,3})|(.))"


def _character(escape: re.Match[str]) -> str | None:
    """What an escape such as `\\t` or `\\x41` stands for."""
    if escape[4] == "c":
        raise Unsupported("\\c")
    if escape[4]:
        return escape[4] if escape[4] in "dox" else _CONTROLS.get(escape[4])
    base = 16 if escape[1] else 8 if escape[2] else 10
    return decode(bytes([int(escape[0][2:], base) % 256]))


class _Script:
    """The text of a script, as it is read."""

    def __init__(self, text: str, extended: bool) -> None:
        self.rest, self.extended = text, extended

    def take(self, pattern: str) -> str:
        found = re.match(pattern, self.rest)
        self.rest = self.rest[found.end() :] if found else self.rest
        return found[0] if found else ""

    def until(self, mark: str, is_pattern: bool) -> str:
        """An escaped mark loses its backslash. In a pattern's brackets the mark is just a character."""
        parts = []
        while not self.take(re.escape(mark)):
            if is_pattern and self.rest[:1] == "[" and (found := read_bracket(self.rest, 1)):
                part, self.rest = self.rest[: found[1]], self.rest[found[1] :]
            elif not (part := self.take(r"\\[\s\S]|[^\\\n]")):
                raise ValueError(f"the script lacks a closing {mark}")
            parts.append(mark if part == f"\\{mark}" and (is_pattern or mark != "&") else part)
        return "".join(parts)

    def compile(self, text: str, ignore_case: bool) -> Pattern:
        def piece(escape: re.Match[str]) -> str:
            if escape[0] == "\\d":
                warn(NO_DIGIT_CLASS)
            char = _character(escape)
            if char and char in "\\[]^$.*+?(){}|":
                raise Unsupported(f"{escape[0]}, which stands for an operator,")
            return char or escape[0]

        if not text:
            raise Unsupported("an empty pattern")
        text = decode(encode(re.sub(_CODE, piece, text)))
        return Pattern(Reader(text, self.extended).tree, ignore_case)

    def address(self) -> Address:
        if self.take("/"):
            return self.compile(self.until("/", True), bool(self.take("[ \t]*I")))
        return _LAST if self.take(r"\$") else int(digits) if (digits := self.take("[0-9]+")) else None


def _matches(pattern: Pattern, line: str) -> bool:
    pattern.learn(line)
    return bool(pattern.python.search(line))


class _Command:
    def __init__(self, script: _Script) -> None:
        whole = script.rest
        self.first = script.address()
        has_range = self.first is not None and script.take("[ \t]*,[ \t]*")
        self.last = script.address() if has_range else None
        self.negated = "!" in script.take("[ \t]*!?[ \t]*")
        self.verb = script.take("[spdq]")
        if self.verb == "s":
            self.read_substitution(script)
        if not self.verb or (has_range and self.last is None) or not re.match(r"[ \t]*(?:[;\n]|\Z)", script.rest):
            raise Unsupported(f"the command {whole!r} (there are only s, p, d and q)")
        if self.first == 0 and not isinstance(self.last, Pattern):
            raise ValueError("there is no line 0")
        if self.verb == "q" and has_range:
            raise ValueError("q takes only one address")
        self.start_file()

    def read_substitution(self, script: _Script) -> None:
        if not (mark := script.take(r"[^\\\n]")) or not mark.isascii():
            raise ValueError("s needs a separator of one byte")
        text, new, self.flags = script.until(mark, True), script.until(mark, False), script.take("[giIp]*")
        if self.flags.count("g") > 1 or self.flags.count("p") > 1:
            raise ValueError("s has a flag twice")
        self.pattern = script.compile(text, "i" in self.flags.lower())
        # Text, and the numbers of groups.
        self.replacement: list[str | int] = []
        for part in re.finditer(rf"(?s){_CODE}|&|[^\\&]+", new):
            if part[0][0] != "\\":
                self.replacement.append(0 if part[0] == "&" else part[0])
            elif part[4] and part[4] in "ULEul":
                raise Unsupported("changing case")
            elif part[4] and part[4] in "0123456789":
                if int(part[4]) > self.pattern.python.groups:
                    raise ValueError(f"the pattern has no group {part[4]}")
                self.replacement.append(int(part[4]))
            else:
                self.replacement.append(_character(part) or part[4])

    def start_file(self) -> None:
        self.in_range, self.has_begun = self.first == 0, self.first == 0

    def selects(self, line: str, number: int, is_last: bool) -> bool:
        def is_at(address: Address) -> bool:
            if isinstance(address, Pattern):
                return _matches(address, line)
            return is_last if address == _LAST else address in (None, number)

        if self.last is None:
            return is_at(self.first)
        end = self.last if isinstance(self.last, int) and self.last != _LAST else None
        if self.in_range:
            self.in_range = not is_at(self.last) if end is None else number < end
            return end is None or number <= end
        # An earlier command may have deleted the line whose number starts the range.
        is_late = isinstance(self.first, int) and 0 < self.first < number and not self.has_begun
        if not is_late and not is_at(self.first):
            return False
        self.has_begun, self.in_range = True, end is None or number < end
        return not is_late or end is None or number <= end

    def substitute(self, line: str) -> str | None:
        self.pattern.learn(line)
        parts, copied, at = [], 0, 0
        while at <= len(line) and (found := self.pattern.search(line, at)):
            at = found.end() + (not found[0])
            # An empty match right behind another does not count.
            if not found[0] and parts and found.start() == copied:
                continue
            parts.append(line[copied : found.start()])
            parts += [part if isinstance(part, str) else found[part] or "" for part in self.replacement]
            copied = found.end()
            if "g" not in self.flags:
                break
        return "".join(parts) + line[copied:] if parts else None


def _edit(texts: Iterable[str], commands: list[_Command], is_quiet: bool) -> tuple[str, bool]:
    """Return the output, and whether the script has quit."""

    def all_lines() -> Iterator[tuple[str, str]]:
        for text in texts:
            *whole, rest = text.split("\n")
            yield from ((line, "\n") for line in whole)
            yield from ((line, "") for line in lines_of(rest))

    output, lines, number, owed, verb = [], all_lines(), 0, "", ""
    needs_last = any(_LAST in (command.first, command.last) for command in commands)
    current = next(lines, None)
    while current:
        (line, ending), number, verb, shown = current, number + 1, "", []
        current = next(lines, None) if needs_last else None
        for command in commands:
            if command.selects(line, number, not current) == command.negated:
                continue
            verb = command.verb
            if verb == "s" and (changed := command.substitute(line)) is not None:
                line, verb = changed, "p" if "p" in command.flags else verb
            if verb == "p":
                shown.append(line)
            if verb in ("d", "q"):
                break
        # A line that lacks its line feed gets one only if more follows.
        for text in shown + [line] * (verb != "d" and not is_quiet):
            output.append(owed + text + ending)
            owed = "" if ending else "\n"
        if verb == "q":
            return "".join(output) + owed, True
        current = current if needs_last else next(lines, None)
    return "".join(output), False


def _texts(paths: list[str]) -> Iterator[str]:
    for path in paths:
        try:
            yield decode(read(path))
        except IsADirectoryError as error:
            complain(error, 4)
            return
        except OSError as error:
            complain(error, 2)


def sed_(args: list[str]) -> int:
    flags, paths = parse(args, "n|quiet E|r|regexp-extended i|in-place? e|expression=")
    if "e" not in flags and not paths:
        raise ValueError("missing script")
    script, commands = _Script(decode(encode("\n".join(flags.get("e") or [paths.pop(0)]))), "E" in flags), []
    while script.take(r"[\s;]*") or script.rest:
        commands += [_Command(script)] if script.rest else []
    if "i" not in flags:
        write(_edit(_texts(paths or ["-"]), commands, "n" in flags)[0])
        return 0
    if re.search("[*/]", suffix := flags.last("i")):
        raise Unsupported("a backup's name with * or /")
    if not paths:
        complain("-i needs a file", 4)
    for given in paths:
        path = os.path.join(".", source(given))
        if not os.path.exists(path) or not given:
            complain(f"can't read {given}: No such file or directory", 2)
            continue
        for command in commands:
            command.start_file()
        try:
            text, has_quit = _edit([decode(read(path))], commands, "n" in flags)
            mode = stat.S_IMODE(os.stat(path).st_mode)
            os.replace(path, path + suffix) if suffix else os.unlink(path)
            with open(path, "wb") as file:
                file.write(encode(text))
            os.chmod(path, mode)
        except OSError as error:
            complain(error, 4)
            break
        if has_quit:
            break
    return 0
