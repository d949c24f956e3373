"""POSIX regular expressions, basic and extended, with GNU's additions.

A pattern is read into a tree, and the tree is written out for Python's `re`. Both find a match at the same place, but
`re` stops at the first way to match there, and POSIX wants the longest. `Pattern.search` makes up the difference.
"""

import functools
import re
from typing import NamedTuple

from . import common
from .characters import ASCII, Bracket, read_bracket
from .common import Unsupported


class Anchor(NamedTuple):
    """In `source`, W stands for a character of a word."""

    source: str


class Reference(NamedTuple):
    group: str


class Repeat(NamedTuple):
    item: Node
    least: int
    most: int | None


class Group(NamedTuple):
    branches: list[list[Node]]
    name: str = ""


type Node = str | Bracket | Anchor | Reference | Repeat | Group

START, END = Anchor(r"\A"), Anchor(r"\Z")
NO_WORD_BEFORE, NO_WORD_AFTER = Anchor("(?<!W)"), Anchor("(?!W)")
_WORD = Bracket((("_", "_"),), ("alnum",))
_ESCAPES: dict[str, Node] = {
    "w": _WORD,
    "W": _WORD._replace(negated=True),
    "s": Bracket(classes=("space",)),
    "S": Bracket(classes=("space",), negated=True),
    "<": Anchor("(?<!W)(?=W)"),
    ">": Anchor("(?<=W)(?!W)"),
    "b": Anchor("(?:(?<!W)(?=W)|(?<=W)(?!W))"),
    "B": Anchor("(?:(?<=W)(?=W)|(?<!W)(?!W))"),
    "`": START,
    "'": END,
}
_MOST_REPEATS = 32767
NO_DIGIT_CLASS = "warning: \\d is just the letter d. For a digit, write [0-9]."


class Reader:
    """Reads one pattern. Its groups are named by `prefix` and their number."""

    def __init__(self, text: str, extended: bool, prefix: str = "g") -> None:
        self.text, self.extended, self.prefix, self.at = text, extended, prefix, 0
        self.groups = 0
        self.closed: set[int] = set()
        self.tree = Group(self.branches(0))

    def sees(self, operator: str) -> bool:
        return self.text.startswith(operator if self.extended else f"\\{operator}", self.at)

    def takes(self, operator: str) -> bool:
        if found := self.sees(operator):
            self.at += 1 if self.extended else 2
        return found

    def branches(self, depth: int) -> list[list[Node]]:
        branches: list[list[Node]] = [[]]
        # A reference can only be to a group of its own branch, or from before the branches.
        before, in_any = set(self.closed), set()
        while self.at < len(self.text) and not (depth and self.sees(")")):
            items = branches[-1]
            if self.takes("|"):
                branches.append([])
                in_any |= self.closed
                self.closed = set(before)
            elif not items or isinstance(items[-1], Anchor):
                # With nothing to repeat, GNU's two matchers agree only on a basic `*` at the start.
                is_plain = not self.extended and items in ([], [START]) and not self.sees("{")
                repeats = r"[*+?]|\{[0-9,]*\}" if self.extended else r"\*|\\[+?{]"
                if not is_plain and re.match(repeats, self.text[self.at :]):
                    raise Unsupported(f"the pattern {self.text!r}, with a repeat of nothing,")
                items.append(self.atom(items, depth))
            elif counts := self.repeat():
                items[-1] = Repeat(items[-1], *counts)
            else:
                items.append(self.atom(items, depth))
        self.closed |= in_any
        return branches

    def repeat(self) -> tuple[int, int | None] | None:
        if self.text[self.at] == "*":
            self.at += 1
            return 0, None
        return (1, None) if self.takes("+") else (0, 1) if self.takes("?") else self.interval()

    def interval(self) -> tuple[int, int | None] | None:
        if not self.sees("{"):
            return None
        inner = "([0-9]*)(,?)([0-9]*)"
        found = re.match(rf"\{{{inner}\}}" if self.extended else rf"\\\{{{inner}\\\}}", self.text[self.at :])
        if not found and self.extended and common.name == "grep":
            return None
        if not found or not any(found.groups()):
            raise ValueError("the pattern has braces that hold no valid count")
        least = int(found[1] or 0)
        most = int(found[3]) if found[3] else None if found[2] else least
        if not least <= (_MOST_REPEATS if most is None else most) <= _MOST_REPEATS:
            raise ValueError(f"the count {found[0]} is not valid")
        self.at += found.end()
        return least, most

    def atom(self, before: list[Node], depth: int) -> Node:
        if self.takes("("):
            number = self.groups = self.groups + 1
            branches = self.branches(depth + 1)
            if not self.takes(")"):
                raise ValueError("the pattern has a ( that nothing closes")
            self.closed.add(number)
            return Group(branches, f"{self.prefix}{number}")
        if self.sees(")") and not (self.extended and common.name == "grep"):
            raise ValueError("the pattern has a ) that nothing opens")
        char = self.text[self.at]
        self.at += 1
        if char == "[":
            return self.bracket()
        if char == "\\":
            return self.escape()
        if char == "^" and (self.extended or not before):
            return START
        if char == "$" and (self.extended or self.at == len(self.text) or self.sees(")") or self.sees("|")):
            return END
        return Bracket(negated=True) if char == "." else char

    def bracket(self) -> Bracket:
        if re.match(r"\^?:[^]:][^]-]*:\]", self.text[self.at :]):
            raise ValueError("a character class is written [[:space:]], not [:space:]")
        if not (found := read_bracket(self.text, self.at)):
            raise ValueError("the pattern has a [ that nothing closes")
        bracket, self.at = found
        return bracket

    def escape(self) -> Node:
        if self.at == len(self.text):
            raise ValueError("the pattern ends in a backslash")
        char = self.text[self.at]
        self.at += 1
        if char in "123456789":
            if int(char) not in self.closed:
                raise ValueError(f"the pattern has no group {char} to refer to")
            return Reference(f"{self.prefix}{char}")
        if char == "d":
            common.warn(NO_DIGIT_CLASS)
        return _ESCAPES.get(char, char)


def _nodes(node: Node) -> list[Node]:
    if isinstance(node, Group):
        return [node, *(below for branch in node.branches for item in branch for below in _nodes(item))]
    return [node, *_nodes(node.item)] if isinstance(node, Repeat) else [node]


class Pattern:
    def __init__(self, tree: Group, ignore_case: bool) -> None:
        self.tree, self.flags = tree, re.IGNORECASE if ignore_case else 0
        nodes = _nodes(tree)
        self.looks_ahead = any(isinstance(node, Anchor) and node != START for node in nodes)
        self.has_classes = any(
            (isinstance(node, Anchor) and "W" in node.source) or (isinstance(node, Bracket) and node.classes)
            for node in nodes
        )
        # With no choice but how often to repeat single characters, the greedy match is the longest.
        self.is_greedy_longest = not any(
            isinstance(node, Reference)
            or (isinstance(node, Group) and len(node.branches) > 1)
            or (isinstance(node, Repeat) and not isinstance(node.item, str | Bracket))
            for node in nodes
        )
        self.alphabet = set(ASCII)
        self._compile()

    def learn(self, text: str) -> None:
        """Must see a text before it is searched, so that the classes hold its characters."""
        if self.has_classes and not text.isascii() and not self.alphabet.issuperset(text):
            self.alphabet.update(text)
            self._compile()

    def _compile(self) -> None:
        self.python = re.compile(self._source(self.tree), self.flags)
        self._leaf = functools.cache(lambda node: re.compile(self._source(node), self.flags).match)

    def _source(self, node: Node) -> str:
        match node:
            case str():
                return re.escape(node)
            case Bracket():
                if self.flags and {"upper", "lower"} & {*node.classes}:
                    node = node._replace(classes=(*node.classes, "alpha"))
                # Nothing but itself matches a byte that is not valid UTF-8.
                return node.to_python(self.alphabet, "\udc80-\udcff" if common.encoding == "utf-8" else "")
            case Anchor(source):
                return source.replace("W", self._source(_WORD)) if "W" in source else source
            case Reference(group):
                return f"(?P={group})"
            case Repeat(item, least, most):
                return f"(?:{self._source(item)}){{{least},{'' if most is None else most}}}"
            case Group(branches, name):
                inner = "|".join("".join(map(self._source, branch)) for branch in branches)
                return f"(?P<{name}>{inner})" if name else f"(?:{inner})"

    def _ends(self, node: Node, text: str, starts: set[int]) -> set[int]:
        """Everywhere that a match of the node can end. A reference is taken to match anything."""
        if not starts:
            return starts
        match node:
            case Reference():
                return {*range(min(starts), len(text) + 1)}
            case Group(branches):
                ends: set[int] = set()
                for branch in branches:
                    ends |= functools.reduce(lambda reached, item: self._ends(item, text, reached), branch, starts)
                return ends
            case Repeat(item, least, most):
                for _ in range(least):
                    starts = self._ends(item, text, starts)
                ends, count = set(starts), least
                while starts and count != most:
                    starts = self._ends(item, text, starts) - ends
                    ends |= starts
                    count += 1
                return ends
            case _:
                matches = self._leaf(node)
                return {found.end() for start in starts if (found := matches(text, start))}

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        """The longest of the matches that start furthest to the left."""
        first = self.python.search(text, start)
        if not first or self.is_greedy_longest or first.end() == len(text):
            return first
        for end in sorted(self._ends(self.tree, text, {first.start()}), reverse=True):
            if end <= first.end():
                break
            if self.looks_ahead:
                ending_there = re.compile(rf"{self.python.pattern}(?=(?s:.){{{len(text) - end}}}\Z)", self.flags)
                longer = ending_there.match(text, first.start())
            else:
                longer = self.python.fullmatch(text, first.start(), end)
            if longer:
                return longer
        return first
