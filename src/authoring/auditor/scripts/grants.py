"""Finds the hosts, secrets and host functions that a file names. They are clues for a draft, not proof."""

import ast
import re
from collections.abc import Iterator

from source import dotted, text_of

URL = re.compile(r"(https?://(?:(?:[\w-]+\.)+[\w-]+|localhost)(?::\d+)?)(?:[/?]\S*)?")
# The start of a URL whose port is filled in later.
LOOPBACK = re.compile(r"(http://(?:localhost|127\.0\.0\.1)):(?:[{%].*)?")
# URLs that are only names.
NAMES = re.compile(r"[/.](?:example\.\w+|w3\.org|schema\.org|purl\.org|sitemaps\.org|openxmlformats\.org)$")
SECRET = re.compile(r"[A-Z][A-Z0-9_]*(?:KEY|TOKEN|SECRET|PASSWORD)")
# What these are given is compared or shown, and not fetched.
INERT = {"startswith", "endswith", "replace", "removeprefix", "print", "split"}
EXITS = {"exit", "_exit", "error", "die", "fail"}
ABSENCE = re.compile(r"(?<!is )\bnot |is None|== ''")


def gives_up(body: list[ast.stmt]) -> bool:
    """Whether a branch ends the work: it raises, exits, or returns after saying something."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    calls = {dotted(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call)}
    says = any(" " in text_of(node) for node in nodes)
    returns = any(isinstance(node, ast.Return) for node in nodes)
    return any(isinstance(node, ast.Raise) for node in nodes) or bool(calls & EXITS) or (returns and says)


def is_demanded(variable: str, tree: ast.AST) -> bool:
    """Whether the file gives up without a variable that it looks up with a default."""
    holders = {variable}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and any(text_of(part) == variable for part in ast.walk(node.value)):
            holders.update(map(dotted, node.targets))
        elif isinstance(node, ast.Raise) and any(variable in text_of(part) for part in ast.walk(node)):
            return True
    holders.discard("")
    return any(
        any(dotted(part) in holders for part in ast.walk(node.test))
        or any(variable in text_of(part) for branch in (node.test, *node.body) for part in ast.walk(branch))
        for node in ast.walk(tree)
        if isinstance(node, ast.If) and ABSENCE.search(ast.unparse(node.test)) and gives_up(node.body)
    )


def is_second_choice(variable: str, tree: ast.AST) -> bool:
    """Whether it stands after another key in an `or`, and so is read only when that one is not set."""
    for node in ast.walk(tree):
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
            lookups = [value for value in node.values if isinstance(value, ast.Call) and value.args]
            keys = [key for call in lookups if SECRET.fullmatch(key := text_of(call.args[0]))]
            if variable in keys and variable != keys[0]:
                return True
    return False


def clues(code: bytes) -> Iterator[tuple[str, str]]:
    inert: set[ast.AST] = set()
    hosts = {"skillcell.host", "skillcell.async_host"}
    tree = ast.parse(code)
    for node in ast.walk(tree):
        variable = ""
        if isinstance(node, ast.ImportFrom) and node.module == "skillcell":
            hosts |= {alias.asname or alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module in ("skillcell.host", "skillcell.async_host"):
            yield from (("functions", alias.name) for alias in node.names if alias.name not in ("HostError", "*"))
        elif isinstance(node, ast.Subscript) and dotted(node.value).endswith("environ"):
            variable = text_of(node.slice)
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            inert.update(value for key, value in pairs if text_of(key).lower().endswith(("referer", "origin")))
        elif isinstance(node, ast.Call):
            owner, _, name = dotted(node.func).rpartition(".")
            if owner in hosts and name != "HostError":
                yield "functions", name
            elif node.args and (name == "getenv" or owner.endswith("environ")):
                variable = text_of(node.args[0])
            elif getattr(node.func, "attr", name) in INERT:
                for argument in node.args:
                    inert.update(getattr(argument, "elts", [argument]))
        elif node not in inert and (url := URL.fullmatch(text_of(node))) and not NAMES.search(url[1]):
            yield "hosts", url[1].lower().removeprefix("https://")
        elif url := LOOPBACK.fullmatch(text_of(node)):
            yield "loopback", url[1]
        if SECRET.fullmatch(variable):
            is_required = isinstance(node, ast.Subscript) or (
                is_demanded(variable, tree) and not is_second_choice(variable, tree)
            )
            yield "secrets" if is_required else "optionalSecrets", variable
