"""Runs a notebook's cell, in an interpreter that earlier cells may have used and later ones will."""

import ast
import builtins
import linecache
import sys
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import Any

from .. import display, host, imports, overlap, preloaded, shutdown, startup, teardown, threads
from ..display.bundles import send

_CO_COROUTINE = 0x80

# How many cells have had any code.
count = 0
_has_begun = False
_value: str | None = None
_loop: Any = None
_namespace = vars(sys.modules["__main__"])


def start(source: str, skill: str, may_move: bool, seed: str, variables: dict[str, str], argv: tuple[str, ...]) -> Any:
    """Return what runs the cell."""
    global count, _has_begun, _value
    _value = None
    if not _has_begun:
        _has_begun = True
        sys.path.insert(0, "")
        vars(builtins)["display"] = display.display
        shutdown.end_cell = _end
    if skill and skill not in sys.path:
        _forget_skills()
        sys.path[1:1] = [skill, f"{skill}/scripts"]
    sys.argv[:] = ["", *argv]
    # Files and wheels may have come since the last cell.
    for path, finder in list(sys.path_importer_cache.items()):
        if finder is None:
            del sys.path_importer_cache[path]
        elif not str(path).startswith(("/lib/", "/packages/")):
            finder.invalidate_caches()
    imports.forget_misses()
    overlap.begin_cell()
    startup.begin(str(int(seed) + (count << 64)), variables)
    if count and "random" in sys.modules:
        startup.seed_random()
    text = startup.dedent(source)
    startup.ask_for_modules(text, may_move)
    count += bool(text.strip())
    return lambda: _run(text, f"<cell {count}>")


def _forget_skills() -> None:
    """Skills give their modules the same names, so an import must not find those of an earlier cell's skill."""
    earlier = [folder for folder in sys.path if str(folder).startswith("/skills/")]
    if not earlier:
        return
    for name in [name for name, module in list(sys.modules.items()) if _is_of_a_skill(module)]:
        del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in earlier]


def _is_of_a_skill(module: object) -> bool:
    spec = getattr(module, "__spec__", None)
    places = [spec.origin, *(spec.submodule_search_locations or [])] if spec else []
    return any(str(place).startswith("/skills/") for place in places)


def _run(source: str, name: str) -> None:
    global _value
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    linecache.cache[name] = (len(source), None, [f"{line}\n" for line in lines], name)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree: Any = compile(source, name, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    last = tree.body[-1] if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    if last and lines[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :].lstrip().startswith(b";"):
        last = None
    if last:
        tree.body.pop()
    statements = compile(tree, name, "exec", flags, dont_inherit=True)
    expression = last and compile(ast.Expression(last.value), name, "eval", flags, dont_inherit=True)
    value = _evaluate([statements, expression] if expression else [statements])
    if value is not None:
        vars(builtins)["_"] = value
        _value = display.show_last_value(value)


def _evaluate(parts: list[CodeType]) -> object:
    """Return the last part's value. If any part awaits, all run in the loop, so that the others can create tasks."""
    global _loop
    if not any(part.co_flags & _CO_COROUTINE for part in parts):
        return [eval(part, _namespace) for part in parts][-1]
    import asyncio

    async def evaluate() -> object:
        value = None
        for part in parts:
            value = eval(part, _namespace)
            if part.co_flags & _CO_COROUTINE:
                value = await value
        return value

    _loop = _loop or asyncio.new_event_loop()
    return _loop.run_until_complete(evaluate())


def _end() -> None:
    """A cell never exits, so what an exit would have written out is written now."""
    steps: list[Callable[[], object]] = [threads.run_pending, display.show_pending_figures, _reveal_packages, _flush]
    for step in steps:
        with suppress(Exception):
            step()
    if _value is not None:
        send({"cell/value": _value})


def _reveal_packages() -> None:
    """The first cell failed before it came to them. A later one could not start again without them."""
    for name in list(preloaded.packages):
        __import__(name)


def _flush() -> None:
    if host.request("writing"):
        teardown.flush_open_files()
