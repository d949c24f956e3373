"""Finds the hosts, secrets and host functions that a file names. They are clues for a draft, not proof."""

import ast
import re
from collections.abc import Iterator

from source import dotted

URL = re.compile(r"(https?://(?:(?:[\w-]+\.)+[\w-]+|localhost)(?::\d+)?)(?:[/?]\S*)?")
# URLs that are only names.
NAMES = re.compile(r"[/.](?:example\.\w+|w3\.org|schema\.org|purl\.org|sitemaps\.org|openxmlformats\.org)$")
SECRET = re.compile(r"[A-Z][A-Z0-9_]*(?:KEY|TOKEN|SECRET|PASSWORD)")
# What these are given is compared or shown, and not fetched.
INERT = {"startswith", "endswith", "replace", "removeprefix", "print", "split"}


def text_of(node: ast.AST | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def clues(code: bytes) -> Iterator[tuple[str, str]]:
    inert: set[ast.AST] = set()
    hosts = {"skillcell.host", "skillcell.async_host"}
    for node in ast.walk(ast.parse(code)):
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
        if SECRET.fullmatch(variable):
            yield "secrets", variable
