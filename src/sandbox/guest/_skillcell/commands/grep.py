"""grep."""

import os
import re
import warnings
from collections.abc import Iterator

from . import common
from .characters import ASCII, CLASSES, Bracket, matches_wildcard
from .common import Flags, Unsupported, decode, encode, lines_of, parse, read, source, whole_number, write
from .patterns import END, NO_WORD_AFTER, NO_WORD_BEFORE, START, Group, Pattern, Reader

_OPTIONS = (
    "i|ignore-case v|invert-match n|line-number c|count l|files-with-matches L o|only-matching q|quiet s r|recursive R "
    "E|extended-regexp F|fixed-strings P w|word-regexp x h H a I e|regexp= m|max-count= A= B= C|context= include= "
    "exclude= exclude-dir= color?"
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class _PerlPattern:
    """Python's syntax is Perl's, but for a few forms. Those are translated or refused."""

    def __init__(self, text: str, flags: Flags) -> None:
        def piece(found: re.Match[str]) -> str:
            if found[1] in CLASSES:
                return Bracket(classes=(found[1],)).to_python(ASCII)[1:-1]
            if found[1] or re.fullmatch(r"\\[vuUN]|\{,\d*\}", found[0]):
                raise Unsupported(f"{found[0]} in a Perl pattern")
            return found[0]

        if "i" in flags and not text.isascii():
            raise Unsupported("-i with a Perl pattern that is not ASCII")
        text = re.sub(r"\\.|\[:(\^?\w+):\]|\{,\d*\}", piece, text)
        frame = r"\A(?:{})\Z" if "x" in flags else r"(?<!\w)(?:{})(?!\w)" if "w" in flags else "{}"
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.python = re.compile(frame.format(text), re.ASCII | (re.IGNORECASE if "i" in flags else 0))
        except re.error as error:
            raise Unsupported(f"this Perl pattern ({error.msg})") from None
        self.search = self.python.search

    def learn(self, _text: str) -> None:
        """Its classes hold only ASCII."""


def _compile(texts: list[str], flags: Flags) -> Pattern | _PerlPattern:
    if len(flags.keys() & {"E", "F", "P"}) > 1:
        raise ValueError("give only one of -E, -F and -P")
    if "P" in flags:
        if len({*texts}) > 1:
            raise ValueError("-P takes only one pattern")
        return _PerlPattern(texts[0], flags)
    tree = Group(
        [[*text] if "F" in flags else [Reader(text, "E" in flags, f"p{at}_").tree] for at, text in enumerate(texts)]
    )
    if flags.keys() & {"x", "w"}:
        tree = Group([[START, tree, END] if "x" in flags else [NO_WORD_BEFORE, tree, NO_WORD_AFTER]])
    return Pattern(tree, "i" in flags)


class _Search:
    def __init__(self, pattern: Pattern | _PerlPattern, flags: Flags) -> None:
        self.pattern, self.flags = pattern, flags
        self.before, self.after = (whole_number(flags.last(flag, flags.last("C", "0"))) for flag in "BA")
        self.most = whole_number(flags.last("m", "-1"), None)
        self.summary = "q" if "q" in flags else flags.latest("l", "L") or flags.latest("c")
        self.found = self.printed = False

    def fail(self, problem: object) -> None:
        common.status = 2
        if "s" not in self.flags:
            common.warn(problem)

    def is_left_out(self, path: str, is_folder: bool, is_operand: bool) -> bool:
        """The last rule that fits decides. An operand fits by any of its endings, and others by their name."""
        parts = path.split("/")
        names = ["/".join(parts[at:]) for at in range(len(parts))] if is_operand else parts[-1:]
        kinds = ("exclude-dir",) if is_folder else ("include", "exclude")
        rules = [(kind, glob.rstrip("/")) for kind, glob in self.flags.in_order if kind in kinds]
        for kind, glob in reversed(rules):
            if any(matches_wildcard(name, glob) for name in names):
                return kind != "include"
        return bool(rules) and rules[0][0] == "include"

    def files_at(self, path: str, is_operand: bool = True) -> Iterator[str]:
        """An empty path is the current folder, where the files are named without `./`."""
        is_folder = path != "-" and os.path.isdir(path or ".")
        if not is_operand and "R" not in self.flags and os.path.islink(path):
            return
        if path not in ("", "-") and os.path.exists(path) and self.is_left_out(path, is_folder, is_operand):
            return
        if not is_folder or not self.flags.keys() & {"r", "R"}:
            yield path
            return
        for name in sorted(os.listdir(path or ".")):
            yield from self.files_at(f"{path.rstrip('/')}/{name}" if path else name, False)

    def search(self, path: str, is_labelled: bool) -> None:
        shown, binary = "(standard input)" if path == "-" else path, self.flags.latest("a", "I")
        try:
            if not self.summary and self.most not in (0, 1) and common.is_output(path):
                return self.fail(f"{shown}: input file is also the output")
            text = decode(read(path))
        except OSError as error:
            self.fail(error)
            if not isinstance(error, IsADirectoryError):
                return None
            text = ""
        is_binary = binary != "a" and "\0" in text
        lines = lines_of(text if not is_binary else "" if binary == "I" else text.replace("\0", "\n"))
        self.pattern.learn(text)
        matches, inverted = self.pattern.python.search, "v" in self.flags
        hits = [at for at, line in enumerate(lines) if (not matches(line)) == inverted]
        hits = hits[: self.most] if self.most >= 0 else hits
        self.found |= bool(hits)
        if self.summary == "c":
            write(f"{shown}:" * is_labelled + f"{len(hits)}\n")
        elif self.summary:
            write(f"{shown}\n" if self.summary == ("l" if hits else "L") else "")
        elif hits and (is_binary or not self.show(lines, hits, [shown] * is_labelled)) and binary != "I":
            self.printed = True
            common.warn(f"{shown}: binary file matches")
        return None

    def parts(self, line: str) -> Iterator[str]:
        at = 0
        while at < len(line) and (found := self.pattern.search(line, at)):
            if found[0]:
                yield found[0]
            at = found.end() + (not found[0])

    def show(self, lines: list[str], hits: list[int], labels: list[str]) -> bool:
        """Return whether all could be shown. What is not valid UTF-8 is held back."""
        flags, selected, last, is_whole = self.flags, set(hits), -2, True
        has_context = bool(flags.keys() & {"A", "B", "C"})
        is_checked = common.encoding == "utf-8" and flags.latest("a", "I") != "a"
        for hit in hits:
            for at in range(max(hit - self.before, last + 1, 0), min(hit + self.after + 1, len(lines))):
                if has_context and self.printed and at > last + 1:
                    write("--\n")
                self.printed, last = True, at
                head = labels + [str(at + 1)] * ("n" in flags)
                has_parts = (at in selected) != ("v" in flags)
                for text in [lines[at]] if "o" not in flags else self.parts(lines[at]) if has_parts else ():
                    if is_checked and not text.isascii() and _NOT_UTF8.search(text):
                        is_whole = False
                    else:
                        write((":" if at in selected else "-").join([*head, text]) + "\n")
        return is_whole


def grep_(args: list[str]) -> int:
    flags, paths = parse(args, _OPTIONS)
    if "e" not in flags and not paths:
        raise ValueError("missing pattern")
    texts = decode(encode("\n".join(flags.get("e") or [paths.pop(0)]))).split("\n")
    search = _Search(_compile(texts, flags), flags)
    selects_nothing = search.most == 0 or (not any(texts) and "v" in flags and not flags.keys() & {"x", "w"})
    if selects_nothing and search.summary != "L":
        return 1
    for given in paths or [None]:
        if given == "":
            search.fail("'': No such file or directory")
            continue
        top = source(given) if given else "" if flags.keys() & {"r", "R"} else "-"
        for path in search.files_at(top):
            search.search(path, (flags.latest("h", "H") or ("H" if len(paths) > 1 or path != top else "h")) == "H")
            if search.found and "q" in flags:
                common.status = 0
                return 0
    return common.status or int(not search.found)
