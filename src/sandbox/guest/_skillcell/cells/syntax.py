"""Makes Python of what notebooks and models add to it: magics, `!`, `?`, prompts and Markdown fences.

Each line keeps its number. Source that could run as Python is never changed.
"""

import ast
import re
from collections.abc import Container
from typing import NamedTuple

from .. import opening, startup

_SHELL = "__import__('_skillcell.cells.magics').cells.magics.shell"
# A cell that has none of these costs only one quick search.
_SIGNS = re.compile(r"[%!?]|```|~~~|>>>|pip")
_MAY_BE_MAGIC = re.compile(r"(?m)^[ \t]*(?:[%!?]|```|~~~|>>>|pip3? )|=[ \t]*[%!]|\?[ \t]*$")
_FENCE = re.compile(r"[ \t]*(?:`{3,}|~{3,})[ \t]*(?i:i?python3?|py3?)?[ \t]*")
_PROMPT = re.compile(r"[ \t]*(?:>>>|\.\.\.)(?: |$)")
_OPENS_WITH_PROMPT = re.compile(r"(?:\s|#.*)*+>>>")
_MAGIC = re.compile(r"([ \t]*)((?:[\w.,*()\[\]'\" \t]+=[ \t]*)?)(%(?=%?[a-zA-Z])|!!|!(?!=)|(?=pip3? [a-z]))(.*)")
# As in IPython, a cell that is only such a line needs no `%`, unless its first word is a variable.
_BARE_MAGIC = re.compile(r"(?:pwd|ls|(?:ls|cd|cat) -?[\w./*~].*)\s*")
_HELP = re.compile(r"([ \t]*)(\?{0,2})([^\W\d][\w.]*)(\?{0,2})[ \t]*")
# Inside a line of Python: a comment, a whole string, a bracket, or a backslash with what follows it.
_TOKEN = re.compile(
    r"""(?s)\#[^\n]*|'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|"""
    r"""'(?:\\.|[^'\n\\])*'|"(?:\\.|[^"\n\\])*"|[\[({})\]\n]|\\."""
)
# The cell's other lines are Python under these, and are given to any other cell magic as text.
_AROUND_PYTHON = ("time", "capture")
# These change nothing that an import could notice, so the packages after them can still be imported ahead.
_HARMLESS = re.compile(
    r"(?:%(?:matplotlib|config|(?:re)?load_ext|autoreload|%time|%capture)|[%!]?(?:uv )?pip3?)(?:\s|$)"
)


class Cell(NamedTuple):
    # As they were written.
    lines: list[str]
    python: str
    # The same, for `opening.py`.
    opening: str
    # The numbers of the lines that were magics.
    magics: frozenset[int] = frozenset()

    def is_silenced(self, last: ast.Expr) -> bool:
        line = self.lines[(last.end_lineno or 1) - 1]
        if last.lineno in self.magics:
            return line.rstrip().endswith(";")
        return ";" in line and line.encode()[last.end_col_offset :].lstrip().startswith(b";")

    def place_magics(self, tree: ast.Module) -> None:
        """Have a traceback point at the whole of a magic's line, and not into the call that it became."""
        for node in ast.walk(tree) if self.magics else ():
            if isinstance(node, ast.expr | ast.stmt) and node.lineno in self.magics:
                line = self.lines[node.lineno - 1].encode()
                node.col_offset, node.end_col_offset = len(line) - len(line.lstrip()), len(line)


def read(source: str, variables: Container[str]) -> Cell:
    text = startup.dedent(source.replace("\r\n", "\n").replace("\r", "\n"))
    if _BARE_MAGIC.fullmatch(text) and text.split()[0] not in variables:
        return _translate(f"%{text}")
    if _SIGNS.search(text) and _MAY_BE_MAGIC.search(text) and not _is_python(text):
        return _translate(startup.dedent(_unwrap(text)))
    return Cell(text.split("\n"), text, text)


def _is_python(text: str) -> bool:
    try:
        opening.parse(text)
    except SyntaxError:
        return False
    return True


def _unwrap(text: str) -> str:
    """Only a cell that opens with a fence, or with a prompt after any comments, is taken to have them."""
    lines = text.split("\n")
    used = [at for at, line in enumerate(lines) if line.strip()]
    if _FENCE.fullmatch(lines[used[0]]):
        for at in (used[0], used[-1]):
            lines[at] = "" if _FENCE.fullmatch(lines[at]) else lines[at]
        return _unwrap(inner) if _OPENS_WITH_PROMPT.match(inner := "\n".join(lines)) else inner
    if _OPENS_WITH_PROMPT.match(text):
        return "\n".join(line[found.end() :] if (found := _PROMPT.match(line)) else line for line in lines)
    return text


def _translate(text: str) -> Cell:
    lines = text.split("\n")
    python, harmless, magics = lines.copy(), {}, set[int]()
    at = offset = 0
    while at < len(lines):
        count, call = _magic_at(lines, at)
        if call:
            python[at : at + count] = [call, *[""] * (count - 1)]
            magics.add(at + 1)
            if _HARMLESS.match(lines[at]):
                harmless[at] = "pass"
        else:
            count = _lines_of_statement(text, offset)
        offset += sum(len(line) + 1 for line in lines[at : at + count])
        at += count
    ahead = (harmless.get(at, line) for at, line in enumerate(python))
    return Cell(lines, "\n".join(python), "\n".join(ahead), frozenset(magics))


def _lines_of_statement(text: str, start: int) -> int:
    depth, end = 0, len(text)
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            end = token.start()
            break
    return text.count("\n", start, end) + 1


def _magic_at(lines: list[str], at: int) -> tuple[int, str]:
    """Return how many lines it has, and the Python for it. That is empty if the line is no magic."""
    if (found := _HELP.fullmatch(lines[at])) and (marks := found[2] or found[4]):
        return 1, f"{found[1]}{_SHELL}.describe({found[3]!r}, {found[3]}, {marks == '??'})"
    if not (found := _MAGIC.fullmatch(lines[at])) or (not found[3] and (found[2] or _is_python(found[4]))):
        return 1, ""
    indent, target, sign, rest = found.groups()
    # In `f(x=!y)` or `if a == %b` there is nothing to assign to.
    if target and not _is_python(f"{target}0"):
        return 1, ""
    count = 1
    while rest.endswith("\\") and at + count < len(lines):
        rest, count = f"{rest[:-1]} {lines[at + count]}", count + 1
    if sign.startswith("!"):
        return count, f"{indent}{target}{_SHELL}.{'getoutput' if target or sign == '!!' else 'system'}({rest!r})"
    name, _, line = rest.replace("\t", " ", 1).partition(" ")
    if not name.startswith("%"):
        return count, f"{indent}{target}{_SHELL}.run_line_magic({name!r}, {line.strip()!r})"
    if name[1:] in _AROUND_PYTHON:
        return count, f"{indent}{_SHELL}.surround({name[1:]!r}, {line.strip()!r})"
    body = "\n".join(lines[at + count :]).removesuffix("\n") + "\n"
    return len(lines) - at, f"{indent}{_SHELL}.run_cell_magic({name[1:]!r}, {line.strip()!r}, {body!r})"
