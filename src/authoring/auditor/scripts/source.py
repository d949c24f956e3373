"""Reads one file's imports and telling calls from its syntax tree."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from catalog import DYNAMIC, NETWORK_PROGRAMS, USES, prefixes


@dataclass(frozen=True)
class Place:
    line: int
    # Under a `try` that carries on after an ImportError.
    optional: bool = False
    # Under `if __name__ == "__main__"`, which an importer never reaches.
    main_only: bool = False


@dataclass(frozen=True)
class Import:
    module: str
    names: tuple[str, ...]
    # The number of leading dots.
    level: int
    place: Place


@dataclass
class Source:
    imports: list[Import] = field(default_factory=list)
    # Kind, dotted name and place.
    uses: list[tuple[str, str, Place]] = field(default_factory=list)
    # The scripts that it names, if it has the means to start or load one.
    starts: list[str] = field(default_factory=list)
    has_main: bool = False


def dotted(node: ast.AST | None) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def text_of(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def survives_import_error(handler: ast.ExceptHandler) -> bool:
    """Many handlers only print advice and exit. The import is then required after all."""
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    if handler.type and not {"ImportError", "ModuleNotFoundError", "Exception"} & set(map(dotted, caught)):
        return False
    return not any(
        isinstance(node, ast.Raise) or (isinstance(node, ast.Call) and dotted(node.func) in ("sys.exit", "exit"))
        for node in ast.walk(handler)
    )


def is_main_check(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and dotted(test.left) == "__name__" and isinstance(test.ops[0], ast.Eq)


@cache
def fields_of(kind: type) -> list[str]:
    """The fields of a node that can hold code that runs."""
    inert = ("ctx", "annotation", "returns", "op", "ops", "id", "attr", "arg", "name", "names", "type_comment")
    return [] if kind is ast.Constant else [name for name in getattr(kind, "_fields", ()) if name not in inert]


def walk(root: object, optional: bool = False, main_only: bool = False) -> Iterator[tuple[ast.AST, bool, bool]]:
    """Each import, call and name that can run, with whether it is optional, and whether for the main script only."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
            continue
        if isinstance(node, (ast.Name, ast.Attribute, ast.Call, ast.Import, ast.ImportFrom)):
            yield node, optional, main_only
            if dotted(node):
                continue
        elif isinstance(node, ast.If) and (dotted(node.test).endswith("TYPE_CHECKING") or is_main_check(node.test)):
            yield from walk(node.body if is_main_check(node.test) else [], optional, True)
            pending.append(node.orelse)
            continue
        elif isinstance(node, ast.Try) and any(map(survives_import_error, node.handlers)):
            yield from walk([node.body, node.handlers], True, main_only)
            pending += [node.orelse, node.finalbody]
            continue
        for name in fields_of(type(node)):
            pending.append(getattr(node, name))


def add_commands(source: Source, tree: ast.AST) -> None:
    """Notes the programs and scripts that commands name. A command is often built far from the call that runs it."""
    starts_programs = any(kind == "subprocess" for kind, _, _ in source.uses)
    if not starts_programs and not any(kind == "dynamic_code" for kind, _, _ in source.uses):
        return
    for node in ast.walk(tree):
        if re.fullmatch(r"[\w./-]*\w\.(?:py|sh|[cm]?js)", text_of(node)):
            source.starts.append(text_of(node))
        if starts_programs and isinstance(node, ast.List) and node.elts:
            program = text_of(node.elts[0])
        elif isinstance(node, ast.Call) and node.args and dotted(node.func).startswith(("subprocess.", "os.")):
            line = node.args[0]
            program = text_of(line.values[0] if isinstance(line, ast.JoinedStr) and line.values else line).split(" ")[0]
        else:
            continue
        if program in NETWORK_PROGRAMS:
            source.uses.append(("network", program, Place(node.lineno)))


def read_source(code: bytes) -> Source:
    tree = ast.parse(code)
    source = Source(has_main=any(isinstance(node, ast.If) and is_main_check(node.test) for node in tree.body))
    aliases = {"exec": "exec", "__import__": "__import__"}
    starred: list[str] = []
    # Name, line, state, and the text of the first argument where the name is called with one.
    mentions: list[tuple[str, int, list[bool], str | None]] = []
    called: dict[ast.AST, str] = {}
    for node, *state in walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                source.imports.append(Import(alias.name, (), 0, Place(node.lineno, *state)))
                top = alias.name.partition(".")[0]
                aliases[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            names = tuple(alias.name for alias in node.names)
            source.imports.append(Import(node.module or "", names, node.level, Place(node.lineno, *state)))
            if node.module and not node.level:
                aliases |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
                starred += [node.module] if "*" in names else []
        elif isinstance(node, ast.Call) and node.args:
            if isinstance(first := node.args[0], ast.Constant) and isinstance(first.value, str):
                called[node.func] = first.value
        elif isinstance(node, ast.Attribute | ast.Name) and (name := dotted(node)):
            mentions.append((name, node.lineno, state, called.get(node)))

    for name, line, state, argument in mentions:
        head, dot, rest = name.partition(".")
        meanings = [aliases[head] + dot + rest] if head in aliases else [f"{module}.{name}" for module in starred]
        for meaning in meanings:
            place = Place(line, *state)
            if argument and meaning in ("__import__", "importlib.import_module") and argument[0] != ".":
                source.imports.append(Import(argument, (), 0, place))
            elif DYNAMIC.intersection(prefixes(meaning)):
                source.uses.append(("dynamic_code", meaning, place))
            else:
                source.uses += [(USES[prefix], meaning, place) for prefix in prefixes(meaning) if prefix in USES]
    add_commands(source, tree)
    return source
