"""A script's leading imports, which run ahead of any request.

The script still runs from its first line, and its imports then find their modules loaded.
"""

import ast
import marshal
import sys
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from types import CodeType, ModuleType
from typing import Any

from . import ahead, bytecode, opening, preloaded

# One statement as code of its own. For `from a import b`, also the module and the names.
type _Import = tuple[CodeType, str, list[str]]

# The C library reads these for itself, where nothing can note it.
_LOCALE_VARIABLES = b"LANG LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME".split()


def compile_imports(source: bytes, path: str) -> bytes:
    """Return what follows a file's cached code: its leading imports, and then their size.

    With these in the cache, a new process runs a script without V8 having to compile Python's parser.
    """
    try:
        statements = opening.head_of(opening.decode(source, "replace"))[0]
    except SyntaxError:
        statements = []
    docstring = statements[:1] if ast.get_docstring(ast.Module(statements, []), clean=False) is not None else []
    imports: list[_Import] = []
    for one in takewhile(lambda one: isinstance(one, ast.Import | ast.ImportFrom), statements[len(docstring) :]):
        code = compile(ast.Module([*docstring, one], []), path, "exec", dont_inherit=True)
        is_from = isinstance(one, ast.ImportFrom)
        imports.append((code, one.module or "", [alias.name for alias in one.names]) if is_from else (code, "", []))
    packed = marshal.dumps(imports)
    return packed + len(packed).to_bytes(4, "big")


def steps(compiled: bytes, limit: int, namespace: dict[str, Any]) -> Callable[[], object]:
    """Return the steps of at most `limit` of the imports that `compile_imports` has added to a script's code."""
    imports: list[_Import] = marshal.loads(compiled[-4 - int.from_bytes(compiled[-4:], "big") :])[:limit]
    calls = [partial(exec, code, namespace) for code, _, _ in imports]
    codes = [code for code, _, _ in imports]
    references = [*map(sys.getrefcount, codes)]
    done: list[_Import] = []

    def check() -> None:
        done.append(imports[len(done)])
        # A module has kept the frame that imported it, which is not the one that the script will run in.
        if references != [*map(sys.getrefcount, codes)]:
            ahead.private()
        if any(_runs_code(module, names) for _, module, names in done if module):
            ahead.private()

    def end() -> None:
        bytecode.inspect_code = None
        # A later import may have changed what an earlier one took, which the script would then take too late.
        first = dict(namespace)
        for call in calls:
            call()
        if any(first.get(name) is not value for name, value in namespace.items()):
            ahead.private()
        for folder in sys.path[-2:]:
            sys.path_importer_cache.pop(folder, None)

    bytecode.inspect_code = _inspect
    return ahead.steps(calls, check, end)


def _inspect(code: CodeType) -> None:
    if not code.co_filename.startswith("/lib/"):
        ahead.variables.update(_LOCALE_VARIABLES)
        # As in `vars(sys).get("argv")`, which no trap could see.
        if "argv" in code.co_consts:
            ahead.private()


def _runs_code(name: str, taken: list[str]) -> bool:
    """Whether `from name import ...` calls the module's own code each time, so that doing it twice could be seen."""
    module = sys.modules.get(name)
    if preloaded.is_standard(name) and str(getattr(module, "__file__", "/lib/")).startswith("/lib/"):
        return False
    if type(module) is not ModuleType:
        return True
    # The statement asks every module for its `__path__`.
    wanted = ("__path__", *(["__all__", *vars(module).get("__all__", ())] if taken == ["*"] else taken))
    return "__getattr__" in vars(module) and not all(each in vars(module) for each in wanted)
