"""IPython's magics, as far as they make sense here. `syntax.py` turns each into a call of a method of `shell`."""

import ast
import inspect
import os
import runpy
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

from .. import cells, display, startup
from ..display import bundles
from ..watching import replaced
from . import shell as programs
from . import syntax

_VIRTUAL = "on the sandbox's virtual clock, which is no measure of real speed"
_RELOAD = "Modules are not reloaded by themselves here. After changing one, call importlib.reload(module)."
_ADVICE = {
    "debug pdb tb": "Print what you need to see, or call traceback.print_last().",
    "prun lprun": "Use the cProfile module.",
    "memit mprun": "Use sys.getsizeof.",
    "pylab": "Import numpy and matplotlib.pyplot by name.",
    "store": "Variables last from cell to cell. To keep one in a file, use pickle.",
    "load pycat": "Show a file with !cat, or run it with %run.",
    "precision": "Format the number, or use numpy.set_printoptions.",
    "sql": "Use the sqlite3 module.",
    "conda mamba": "Use %pip to see whether a package is there.",
}
_MEDIA_TYPES = {"html": "text/html", "markdown": "text/markdown", "latex": "text/latex", "svg": "image/svg+xml"}


class UsageError(Exception):
    __module__ = "builtins"


class Shell:
    """The part of IPython's shell that runs magics. Each works with the variables of the code that calls it."""

    def __init__(self) -> None:
        self.config: dict[str, object] = {}
        self.user_ns = cells.namespace

    def system(self, line: str) -> None:
        _system("", line, sys._getframe(1))

    def getoutput(self, line: str) -> list[str]:
        self.user_ns["_exit_code"], output = programs.run(programs.expand(line, sys._getframe(1)))
        return programs.Lines(output.splitlines())

    def run_line_magic(self, name: str, line: str) -> object:
        if name not in _LINE_MAGICS:
            raise _unknown("%", name, _LINE_MAGICS)
        return _LINE_MAGICS[name](line, sys._getframe(1))

    def run_cell_magic(self, name: str, line: str, cell: str) -> object:
        if name not in _CELL_MAGICS:
            raise _unknown("%%", name, _CELL_MAGICS)
        return _CELL_MAGICS[name](line, cell, sys._getframe(1))

    def surround(self, name: str, line: str) -> None:
        """Begin a magic that lasts for the rest of the cell."""
        stack = ExitStack()
        stack.enter_context(_timed() if name == "time" else _captured(line))
        cells.after_code.append(stack.close)

    def describe(self, name: str, value: Any, with_source: bool) -> None:
        for label, find in (
            ("Signature", lambda: f"{name}{inspect.signature(value)}"),
            ("Type", lambda: type(value).__name__),
            ("Docstring", lambda: inspect.getdoc(value)),
            ("Source", lambda: with_source and inspect.getsource(value)),
        ):
            try:
                text = find()
            except TypeError, ValueError, OSError:
                continue
            if text:
                print(f"{label}:", text.rstrip(), sep="\n" if "\n" in text else " ")


def _unknown(sign: str, name: str, known: dict[str, Any]) -> UsageError:
    advice = next((text for names, text in _ADVICE.items() if name in names.split()), None)
    others = f"Write it in Python. These work: {' '.join(sign + each for each in sorted(known))}"
    return UsageError(f"{sign}{name} is not available here. {advice or others}")


def _system(program: str, line: str, frame: FrameType) -> None:
    cells.namespace["_exit_code"], output = programs.run(f"{program} {programs.expand(line, frame)}")
    print(output, end="")


def _words(line: str, frame: FrameType) -> list[str]:
    return shlex.split(programs.expand(line, frame), comments=True)


def _execute(source: str, frame: FrameType, variables: dict[str, Any] | None = None, below: int = 0) -> object:
    """Run a magic's Python as if it stood on the caller's line, or so many `below`. Return its last expression."""
    name = frame.f_code.co_filename
    cell = syntax.read("\n" * (frame.f_lineno - 1 + below) + source, programs.variables_of(frame))
    tree = ast.parse(cell.python, name)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    scopes = (frame.f_globals, frame.f_locals) if variables is None else (variables, variables)
    # Columns would point into the magic's name. With none, a traceback shows the line alone.
    for node in ast.walk(ast.Module([*tree.body, *filter(None, [last])], [])) if not below else ():
        if hasattr(node, "col_offset"):
            vars(node).update(col_offset=-1, end_col_offset=-1)
    exec(compile(tree, name, "exec", dont_inherit=True), *scopes)
    if isinstance(last, ast.Expr):
        # A comprehension or a lambda in it could not see a function's variables as locals.
        scope = scopes[0] if scopes[0] is scopes[1] else programs.variables_of(frame)
        return eval(compile(ast.Expression(last.value), name, "eval", dont_inherit=True), scope)
    return None


def _duration(seconds: float) -> str:
    scale, unit = next((one for one in ((1, "s"), (1e-3, "ms")) if seconds >= one[0]), (1e-6, "μs"))
    return f"{seconds / scale:.4g} {unit}"


@contextmanager
def _timed() -> Generator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"CPU times: total: {_duration(cpu)}\nWall time: {_duration(wall)}, {_VIRTUAL}")


def _time(source: str, frame: FrameType, below: int = 0) -> object:
    with _timed():
        return _execute(source, frame, below=below)


def _timeit(line: str, cell: str, frame: FrameType) -> None:
    """The virtual clock would show the same for every loop, so there is only one."""
    words = line.split(" ")
    while words and words[0].startswith(("-n", "-r", "-p", "-q", "-t", "-c", "-o")):
        option = words.pop(0)
        if option == "-o":
            raise UsageError("%timeit -o is not available here, since the sandbox's clock is virtual.")
        del words[: option in ("-n", "-r", "-p")]
    variables = programs.variables_of(frame)
    if cell:
        _execute(" ".join(words), frame, variables)
    began = time.perf_counter()
    _execute(cell or " ".join(words), frame, variables, below=bool(cell))
    print(f"{_duration(time.perf_counter() - began)} per loop (1 run, 1 loop), {_VIRTUAL}")


@contextmanager
def _captured(line: str) -> Generator[None]:
    words, stdout, stderr, shown = line.split(), StringIO(), StringIO(), list[bundles.Bundle]()
    with ExitStack() as stack:
        if "--no-stdout" not in words:
            stack.enter_context(redirect_stdout(stdout))
        if "--no-stderr" not in words:
            stack.enter_context(redirect_stderr(stderr))
        if "--no-display" not in words:
            stack.enter_context(replaced(bundles, "captured", shown))
            stack.callback(_show_what_is_left)
        yield

    def show() -> None:
        sys.stdout.write(stdout.getvalue())
        sys.stderr.write(stderr.getvalue())
        display.display(*shown, raw=True)

    for name in [word for word in words if not word.startswith("-")][:1]:
        outputs = [SimpleNamespace(data=bundle) for bundle in shown]
        cells.namespace[name] = SimpleNamespace(
            stdout=stdout.getvalue(), stderr=stderr.getvalue(), outputs=outputs, show=show
        )


def _show_what_is_left() -> None:
    if (value := cells.take_value()) is not None:
        display.display(value)
    display.show_pending_figures()


def _capture(line: str, cell: str, frame: FrameType) -> None:
    with _captured(line):
        _execute(cell, frame)


_earlier_folder = "."


def _cd(line: str, frame: FrameType) -> None:
    global _earlier_folder
    words = _words(line, frame)
    folder, here = " ".join(word for word in words if word != "-q") or "~", os.getcwd()
    os.chdir(_earlier_folder if folder == "-" else os.path.expanduser(folder))
    _earlier_folder = here
    if "-q" not in words:
        print(os.getcwd())


def _env(line: str, frame: FrameType) -> object:
    line = programs.expand(line, frame)
    name, separator, value = line.partition("=" if "=" in line else " ")
    if not separator:
        return os.environ[name] if name else dict(os.environ)
    os.environ[name.strip()] = value.strip()
    return print(f"env: {name.strip()}={value.strip()}")


def _run(line: str, frame: FrameType) -> None:
    words = _words(line, frame)
    given = dict(cells.namespace) if words[:1] == ["-i"] and words.pop(0) else None
    if not words or words[0].startswith("-") or words[0].endswith(".ipynb"):
        raise UsageError("%run takes a Python file and its arguments. For a module, use runpy.run_module.")
    path = words[0] if os.path.exists(words[0]) or words[0].endswith(".py") else f"{words[0]}.py"
    with replaced(sys, "argv", [path, *words[1:]]), replaced(sys, "path", [os.path.dirname(path), *sys.path]):
        variables = runpy.run_path(path, given, "__main__")
    cells.namespace.update({name: value for name, value in variables.items() if not name.startswith("__")})


def _own_names() -> list[str]:
    return sorted(name for name in cells.namespace if not name.startswith("_") and name != "get_ipython")


def _whos(_line: str, _frame: FrameType) -> None:
    for name in _own_names():
        value = cells.namespace[name]
        print(name, type(value).__name__, value.__name__ if isinstance(value, ModuleType) else "", sep="\t")


def _reset(line: str, _frame: FrameType) -> None:
    if line not in ("", "-f", "-sf", "-s -f", "-f -s"):
        raise UsageError("%reset takes only -f here. Remove single variables with del.")
    for name in [name for name in cells.namespace if not name.startswith("__") and name != "get_ipython"]:
        del cells.namespace[name]


def _load_extension(line: str, _frame: FrameType) -> None:
    """It is left out without failing, as the imports that follow it in a notebook's first cell are needed."""
    print(_RELOAD if line.startswith("autoreload") else f"IPython's extensions cannot be loaded here: {line}")


def _config(line: str, _frame: FrameType) -> None:
    if not line.startswith(("InlineBackend", "Completer", "IPCompleter")):
        print("%config changes nothing here. To show more than a cell's last value, call display().")


def _write_file(line: str, cell: str, frame: FrameType) -> None:
    words = _words(line, frame)
    paths = [word for word in words if word not in ("-a", "--append")]
    if len(paths) != 1:
        raise UsageError("%%writefile takes one file's name, and -a to add to the file.")
    appends, path = len(words) > 1, os.path.expanduser(paths[0])
    verb = ("Appending to" if appends else "Overwriting") if os.path.exists(path) else "Writing"
    with open(path, "a" if appends else "w", encoding="utf-8") as file:
        file.write(cell)
    print(verb, path)


def _script(_line: str, cell: str, _frame: FrameType) -> None:
    lines = [line for line in startup.dedent(cell).split("\n") if line.strip() and not line.lstrip().startswith("#")]
    code, output = programs.run("\n".join(lines))
    print(output, end="")
    if code:
        raise subprocess.CalledProcessError(code, cell)


def _python(line: str, cell: str, frame: FrameType) -> None:
    """As in IPython, it is another interpreter, which has none of the notebook's variables."""
    done = subprocess.run([sys.executable, *_words(line, frame)], input=cell, capture_output=True, text=True)
    sys.stdout.write(done.stdout)
    sys.stderr.write(done.stderr)
    if done.returncode:
        raise subprocess.CalledProcessError(done.returncode, cell)


def _show(media_type: str, _line: str, cell: str, _frame: FrameType) -> None:
    display.display({media_type: cell}, raw=True)


_LINE_MAGICS: dict[str, Callable[[str, FrameType], object]] = {
    **{name: partial(_system, name) for name in ("cat", "cp", "ls", "mkdir", "mv", "pip", "pip3", "rm", "rmdir")},
    # Figures always come out as pictures, and tracebacks have one form.
    **dict.fromkeys(("autoreload", "matplotlib", "xmode"), lambda _line, _frame: None),
    **dict.fromkeys(("load_ext", "reload_ext"), _load_extension),
    "cd": _cd,
    "config": _config,
    "env": _env,
    "pwd": lambda _line, _frame: os.getcwd(),
    "reset": _reset,
    "run": _run,
    "time": _time,
    "timeit": lambda line, frame: _timeit(line, "", frame),
    "who": lambda _line, _frame: print(*_own_names(), sep="\t"),
    "whos": _whos,
}
_CELL_MAGICS: dict[str, Callable[[str, str, FrameType], object]] = {
    **{name: partial(_show, media_type) for name, media_type in _MEDIA_TYPES.items()},
    **dict.fromkeys(("bash", "sh"), _script),
    **dict.fromkeys(("file", "writefile"), _write_file),
    **dict.fromkeys(("python", "python3"), _python),
    "capture": _capture,
    "time": lambda _line, cell, frame: _time(cell, frame),
    "timeit": _timeit,
}
shell = Shell()
