"""Reads the statements that a script opens with, to find the modules that can be imported before it starts.

A package that is imported ahead has not seen what the script did first. So the reading ends at the first statement that
is not known to be harmless, and the imports after that run in place.
"""

import ast
import re
import sys
from contextlib import suppress

from . import preloaded
from .preloaded import PACKAGES, STDLIB

# A pattern that starts with a plain character is found many times faster than one that starts with `^`.
_IMPORTS = re.compile(r"\n[ \t]*+(?:from[ \t]+([\w.]+)|import[ \t]+([\w., \t]+))")
_UNINDENTED_IMPORT = re.compile(r"^(?:try:.*\n\s+)?(?:import|from)[ \t]", re.MULTILINE)
_NEXT_STATEMENT = re.compile(r"\n(?!except\b|else\b|finally\b)(?=[\w@\"'])")
_SUFFIXES = (".cpython-314-wasm32-emscripten.so", ".abi3.so", ".so")
_MAX_FILES = 50
_STAND_INS = ("IPython", "IPython.display", "IPython.core.display")

# Functions that change nothing which an import could notice, or whose changes are checked when it is revealed.
_CALLS = """
    bool dict float frozenset int len list max min range set sorted str tuple property staticmethod classmethod
    os.fspath os.getenv os.environ.get os.environ.setdefault os.path.abspath os.path.basename os.path.dirname
    os.path.join os.path.normpath os.path.realpath pathlib.Path re.compile logging.getLogger collections.namedtuple
    dataclasses.dataclass dataclasses.field enum.auto functools.cache functools.lru_cache typing.TypeVar
    sys.path.append sys.path.insert sys.stdout.reconfigure sys.stderr.reconfigure matplotlib.use
"""
_HARMLESS_CALLS = frozenset(_CALLS.split())
_PATH_METHODS = ("absolute", "as_posix", "joinpath", "resolve", "with_name")
_WARNING_FILTERS = ("warnings.filterwarnings", "warnings.simplefilter")
_NOT_HARMLESS = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr)


class _EndError(Exception):
    """The opening ends here."""


def wants_modules(source: str) -> bool:
    """A quick test of whether any line imports something that is not loaded yet."""
    for origin, listed in _IMPORTS.findall(f"\n{source}"):
        for item in (origin or listed).split(","):
            name = item.strip().partition(" ")[0]
            if name and name not in preloaded.brings and name not in sys.modules:
                return True
    return False


def head_of(source: str) -> tuple[list[ast.stmt], bool]:
    """Parse the source as far as its last unindented import, and say whether that is all of it."""
    last = max((match.end() for match in _UNINDENTED_IMPORT.finditer(source)), default=0)
    if rest := _NEXT_STATEMENT.search(source, last):
        # The cut may lie inside a string.
        with suppress(SyntaxError):
            return parse(source[: rest.end()] if last else ""), False
    return parse(source), True


def parse(source: str) -> list[ast.stmt]:
    # The script's own compiling gives the warnings, once.
    filters = vars(sys.modules["_warnings"])["filters"]
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        return ast.parse(source).body
    finally:
        del filters[0]


def decode(source: bytes, errors: str = "strict") -> str:
    """As the codec `utf-8-sig` does, which is written in Python and takes far longer."""
    return source.removeprefix(b"\xef\xbb\xbf").decode("utf-8", errors)


def read_source(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        return decode(file.read(), "replace")


def _locate(folders: list[str], name: str) -> str | None:
    """Return a module's file, or the folder of a namespace package with a final slash. Nothing is imported."""
    namespace = None
    for folder in folders:
        with suppress(OSError):
            found = preloaded.present(folder, [name, *(name + suffix for suffix in _SUFFIXES)])
            path = f"{folder or '.'}/{name}"
            if found[:1] == [name] and len(found) == 1:
                namespace = namespace or f"{path}/"
            if found[:1] == [name] and preloaded.present(path, ["__init__"]):
                return f"{path}/__init__.py"
            if files := [file for file in found if file != name]:
                return f"{folder or '.'}/{files[0]}"
    return namespace


class Opening:
    """The modules that a script's opening imports, through its own modules too."""

    def __init__(self) -> None:
        self._packages: list[str] = []
        self._standard: list[str] = []
        # The script's own files that were read.
        self.files: list[str] = []
        # Own modules whose statements after their imports need reading only if a package comes later.
        self._unread: list[str] = []
        self._has_changed_path = False

    @property
    def modules(self) -> list[str]:
        """The stdlib's come last, so that scripts which differ in those alone share their packages' checkpoints."""
        return [*self._packages, *sorted(self._standard)]

    def read(self, source: str) -> Opening:
        with suppress(_EndError, SyntaxError, ValueError, OSError, RecursionError):
            _File(self, "").run(head_of(source)[0])
        return self

    def add(self, module: str, optional: bool = False) -> bool:
        """Follow the import of a module and its parents. Return whether it exists."""
        folders, names = sys.path, module.split(".")
        if module in sys.builtin_module_names or (module in sys.modules and preloaded.is_standard(module)):
            return True
        # The stand-in for IPython imports no package, and changes nothing.
        if module in _STAND_INS and not _locate(folders, "IPython"):
            return True
        path = ""
        for depth, name in enumerate(names, 1):
            if not (path := _locate(folders, name)):
                if not optional or (depth == 1 and self._has_changed_path):
                    raise _EndError
                return False
            folders = [path.removesuffix("__init__.py").rstrip("/")] if path.endswith(("/", "/__init__.py")) else []
            if not path.startswith((f"{STDLIB}/", f"{PACKAGES}/")) and not path.endswith("/"):
                self._read_own(path, ".".join(names[: depth if folders else depth - 1]))
        if path.startswith(f"{PACKAGES}/") and module not in self._packages:
            while self._unread:
                _File(self, None).run(parse(self._unread.pop()))
            self._packages.append(module)
        elif path.startswith(f"{STDLIB}/") and module not in (*preloaded.brings, *self._standard):
            self._standard.append(module)
        return True

    def _read_own(self, path: str, package: str) -> None:
        if path in self.files:
            return
        if len(self.files) == _MAX_FILES or not path.endswith(".py") or "/site-packages/" in path:
            raise _EndError
        self.files.append(path)
        source = read_source(path)
        head, is_whole = head_of(source)
        _File(self, package, is_main=False).run(head)
        if not is_whole:
            self._unread.append(source)


class _File:
    """Goes through one file's statements. Without a `package`, its imports have been followed already."""

    def __init__(self, opening: Opening, package: str | None, is_main: bool = True) -> None:
        self.opening, self.package, self.is_main = opening, package, is_main and package is not None
        # What each name that the file has bound stands for. It is empty for anything but an import.
        self.names: dict[str, str] = {}

    def run(self, statements: list[ast.stmt], certain: bool = True) -> None:
        for statement in statements:
            self._statement(statement, certain)

    def _statement(self, statement: ast.stmt, certain: bool) -> None:
        match statement:
            case ast.Import() | ast.ImportFrom():
                self._import(statement, certain)
            case ast.Expr(value):
                self._evaluate(value)
            case ast.Assign(targets, value):
                self._assign(targets, value)
            case ast.AnnAssign(target, _, value):
                self._assign([target], value)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._evaluate(*statement.args.defaults, *statement.args.kw_defaults)
                self._define(statement.name, statement.decorator_list)
            case ast.ClassDef(name, bases, keywords, body, decorators) if not keywords:
                self._evaluate(*bases)
                self.run(body, certain=False)
                self._define(name, decorators)
            case ast.If(test, body, otherwise):
                self._branch(test, body, otherwise, certain)
            case ast.Try(body, handlers, otherwise, final):
                self._attempt(body, handlers, otherwise, certain)
                self.run(final, certain)
            case ast.Pass():
                pass
            case _:
                raise _EndError

    def _import(self, statement: ast.Import | ast.ImportFrom, certain: bool, optional: bool = False) -> bool:
        origin = ""
        if isinstance(statement, ast.ImportFrom):
            parents = (self.package or "").split(".")
            base = parents[: len(parents) + 1 - statement.level] if statement.level else []
            origin = ".".join(filter(None, [*base, statement.module]))
        for alias in statement.names:
            module = origin or alias.name
            top = alias.name.partition(".")[0]
            self.names[alias.asname or top] = (
                f"{origin}.{alias.name}" if origin else alias.name if alias.asname else top
            )
            if not certain and not preloaded.is_standard(module):
                raise _EndError
            if certain and self.package is not None:
                if not self.opening.add(module, optional):
                    return False
                if origin and alias.name != "*":
                    self.opening.add(f"{origin}.{alias.name}", optional=True)
        return True

    def _attempt(
        self, body: list[ast.stmt], handlers: list[ast.ExceptHandler], otherwise: list[ast.stmt], certain: bool
    ) -> None:
        """In a guarded import, the handler runs if the module is not there."""
        for statement in body:
            if not isinstance(statement, ast.Import | ast.ImportFrom):
                self._statement(statement, certain)
            elif not self._import(statement, certain, optional=len(handlers) == 1):
                self.run(handlers[0].body, certain)
                return
        self.run(otherwise, certain)

    def _branch(self, test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt], certain: bool) -> None:
        match test:
            case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
                self.run(body if self.is_main else otherwise, certain)
            case _ if self._dotted(test) == "typing.TYPE_CHECKING":
                self.run(otherwise, certain)
            case _:
                self._evaluate(test)
                self.run(body + otherwise, certain=False)

    def _assign(self, targets: list[ast.expr], value: ast.expr | None) -> None:
        self._evaluate(value)
        for target in targets:
            if isinstance(target, ast.Name):
                self.names[target.id] = ""
            elif isinstance(target, ast.Subscript) and self._dotted(target.value) == "os.environ":
                self._evaluate(target.slice)
            elif self._dotted(target) != "sys.dont_write_bytecode":
                raise _EndError

    def _define(self, name: str, decorators: list[ast.expr]) -> None:
        for decorator in decorators:
            self._evaluate(decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], []))
        self.names[name] = ""

    def _evaluate(self, *expressions: ast.expr | None) -> None:
        for node in (node for expression in expressions if expression for node in ast.walk(expression)):
            if isinstance(node, _NOT_HARMLESS) or (isinstance(node, ast.Call) and not self._is_harmless(node)):
                raise _EndError

    def _is_harmless(self, call: ast.Call) -> bool:
        name = self._dotted(call.func)
        self.opening._has_changed_path |= name.startswith("sys.path.")
        if name in _WARNING_FILTERS:
            return bool(call.args) and isinstance(call.args[0], ast.Constant) and call.args[0].value == "ignore"
        return name in _HARMLESS_CALLS or (not name and getattr(call.func, "attr", "") in _PATH_METHODS)

    def _dotted(self, node: ast.expr) -> str:
        """The full name of a builtin or of something that was imported, or nothing."""
        if isinstance(node, ast.Name):
            return self.names.get(node.id, node.id)
        owner = self._dotted(node.value) if isinstance(node, ast.Attribute) else ""
        return f"{owner}.{node.attr}" if owner and isinstance(node, ast.Attribute) else ""
