"""Classes of characters, as glibc has them in C.UTF-8, and the bracket expressions and wildcards that name them."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from unicodedata import category, combining

from .common import Unsupported

ASCII = frozenset(map(chr, range(128)))
_NO_BREAK = "\xa0\u2007\u202f"


def _is_letter(char: str) -> bool:
    """Digits of other scripts count, and so do the vowel signs of Indic ones."""
    if char.isalpha() or char.isascii():
        return char.isalpha()
    kind = category(char)
    return kind in ("Nd", "Nl", "Mc") or (kind == "Mn" and not combining(char) and char < "\u2000")


def _is_blank(char: str) -> bool:
    return char == "\t" or (category(char) == "Zs" and char not in _NO_BREAK)


def _is_space(char: str) -> bool:
    return _is_blank(char) or char in "\n\v\f\r\u2028\u2029"


def _is_printable(char: str) -> bool:
    return category(char) not in ("Cc", "Cs", "Cn", "Zl", "Zp")


CLASSES: dict[str, Callable[[str], bool]] = {
    "alnum": lambda char: "0" <= char <= "9" or _is_letter(char),
    "alpha": _is_letter,
    "blank": _is_blank,
    "cntrl": lambda char: category(char) in ("Cc", "Zl", "Zp"),
    "digit": lambda char: "0" <= char <= "9",
    "graph": lambda char: _is_printable(char) and not _is_space(char),
    "lower": str.islower,
    "print": _is_printable,
    "punct": lambda char: CLASSES["graph"](char) and not CLASSES["alnum"](char),
    "space": _is_space,
    "upper": str.isupper,
    "xdigit": lambda char: char in "0123456789ABCDEFabcdef",
}


class Bracket(NamedTuple):
    """A set of characters."""

    spans: tuple[tuple[str, str], ...] = ()
    classes: tuple[str, ...] = ()
    negated: bool = False

    def to_python(self, alphabet: Iterable[str], never: str = "") -> str:
        """Python has no such classes, so those of their members that are in `alphabet` are spelled out."""
        members = [char for char in alphabet if any(CLASSES[name](char) for name in self.classes)]
        spans = [f"{re.escape(low)}-{re.escape(high)}" for low, high in self.spans if low <= high]
        inner = "".join([*spans, *map(re.escape, sorted(members)), never * self.negated])
        if not inner:
            return "(?s:.)" if self.negated else "(?!)"
        return f"[{'^' * self.negated}{inner}]"


def read_bracket(text: str, at: int, *, is_wildcard: bool = False) -> tuple[Bracket, int] | None:
    """The expression whose `[` comes just before `at`, and where it ends. None if nothing closes it."""
    negated = text.startswith(("^", "!") if is_wildcard else "^", at)
    at = first = at + negated
    spans, classes = [], []

    def take() -> str:
        nonlocal at
        if is_wildcard and text[at] == "\\" and at + 1 < len(text):
            at += 1
        elif element := re.match(r"(?s)\[([.=])(.+?)\1\]", text[at:]):
            if len(element[2]) > 1:
                raise Unsupported(f"the collating element {element[0]}")
            at += element.end()
            return element[2]
        at += 1
        return text[at - 1]

    def is_at_range() -> bool:
        return text[at : at + 1] == "-" and text[at + 1 : at + 2] not in ("]", "")

    while at < len(text):
        if text[at] == "]" and at > first:
            return Bracket(tuple(spans), tuple(classes), negated), at + 1
        if named := re.match(r"\[:(.*?):\]", text[at:]):
            if named[1] not in CLASSES:
                raise ValueError(f"there is no character class {named[0]}")
            classes.append(named[1])
            at += named.end()
        elif not is_wildcard and re.match(r"\[(?::|([.=])(?!.+\1\]))", text[at:]):
            return None
        else:
            low = high = take()
            if is_at_range():
                at += 1
                high = take()
            if low > high and not is_wildcard:
                raise ValueError(f"the range {low}-{high} is backwards")
            spans.append((low, high))
        if is_at_range() and not is_wildcard:
            raise ValueError("a range in brackets has no valid start")
    return None


@functools.lru_cache
def _wildcard(pattern: str, alphabet: frozenset[str], flags: int) -> re.Pattern[str]:
    parts, at = [], 0
    while at < len(pattern):
        char, at = pattern[at], at + 1
        if char == "[" and (found := read_bracket(pattern, at, is_wildcard=True)):
            bracket, at = found
            parts.append(bracket.to_python(ASCII | alphabet))
        elif char == "\\":
            parts.append(re.escape(pattern[at]) if at < len(pattern) else "(?!)")
            at += 1
        else:
            parts.append({"*": ".*", "?": "."}.get(char) or re.escape(char))
    return re.compile("".join(parts), flags | re.DOTALL)


def matches_wildcard(text: str, pattern: str, *, ignore_case: bool = False) -> bool:
    """As the C library's `fnmatch`. Python's has no backslash, no `[^a]` and no classes."""
    alphabet = frozenset(text) - ASCII if "[:" in pattern else frozenset()
    return bool(_wildcard(pattern, alphabet, re.IGNORECASE if ignore_case else 0).fullmatch(text))
