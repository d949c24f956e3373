"""What `python3 script.py` does before the script's first line."""

import linecache
import marshal
import os
import random
import runpy
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from . import bytecode, host, leading, opening, packages, preloaded, sealing, seeds, zone
from . import variables as interpreter_variables

# The globals of the image's `logging` module, which a script may drop from `sys.modules`.
logging_state: dict[str, Any] = {}
# The source of the `code` or the cell that is running.
main_source = ""
# The script's code, if it has been loaded ahead.
_script: CodeType | None = None
_namespace = vars(sys.modules["__main__"])
# A buffer closes its file when it is freed.
_buffers: list[object] = []


def load(code: bytes, path: str, sealed: str, may_move: str, unbuffered: str, limit: str) -> Callable[[], object]:
    """Do the part that depends only on the skill, and return the steps of the script's leading imports."""
    global _script
    if sealed:
        sealing.seal()
    _place_script(path)
    ask_for_modules(opening.read_source(path), bool(may_move))
    _script = marshal.loads(code)
    if unbuffered:
        unbuffer()
    return leading.steps(code, int(limit), _namespace)


def _place_script(path: str) -> None:
    sys.path.insert(0, os.path.dirname(path))
    sys.argv[:] = [path]
    sys.orig_argv.append(path)
    _namespace.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))


def ask_for_modules(source: str, may_move: bool) -> None:
    """Have the host start the run again, from a checkpoint that has the modules which the source opens with."""
    if may_move and opening.wants_modules(source) and (modules := opening.Opening().read(source).modules):
        host.request("move", *modules)
    if preloaded.packages:
        path = list(sys.path)

        @cache
        def expected() -> set[str]:
            now, sys.path = sys.path, path
            try:
                return set(map(os.path.abspath, opening.Opening().read(source).files))
            finally:
                sys.path = now

        def check(file: str) -> None:
            """A folder that the script put on its path can bring a module that the opening was not known to import."""
            if os.path.abspath(file) not in expected():
                host.request("move")

        packages.before_own_module = check


def start(source: bytes, kind: str, target: str, skill: str, flags: str, cwd: str, seed: str, *rest: str) -> Any:
    """Return what runs the script. The host calls it, so that no frame of ours is beneath the script's."""
    count = int(rest[0])
    host.granted = "granted" in flags
    variables = dict(entry.split("=", 1) for entry in rest[1 : count + 1]) if count else {}
    if kind == "cell":
        from . import cells

        request = cells.surroundings.Request(skill, cwd, seed, variables, rest[count + 1 :])
        return cells.start(opening.decode(source), "move" in flags, request)
    if cwd:
        os.chdir(cwd)
    if not _script:
        if "sealed" in flags:
            sealing.seal()
        _place(kind, target, skill)
    begin(seed, variables)
    # A skill's module is found by the first folder alone, which no caller could name in its place.
    if count and variables.get("PYTHONSAFEPATH") and kind != "skill module":
        del sys.path[0]
    sys.argv += rest[count + 1 :]
    sys.orig_argv += rest[count + 1 :]
    if _script:
        return partial(exec, _script, _namespace)
    if kind == "code":
        text = dedent(opening.decode(source))
        ask_for_modules(text, "move" in flags)
        return program(text)
    if kind.endswith("module"):
        # A package's own module must not be imported before it runs, or Python warns that it is run twice.
        imported = target if kind == "skill module" else target.rpartition(".")[0]
        ask_for_modules(f"import {imported}" if imported else "", "move" in flags)
        return module_runner(target)
    ask_for_modules(opening.read_source(target), "move" in flags)
    with open(target, "rb") as script:
        code = bytecode.load(target) or compile(script.read(), target, "exec", dont_inherit=True)
    return partial(exec, code, _namespace)


def _place(kind: str, target: str, skill: str) -> None:
    """Set the path and the first argument. What a request brought can import from its skill too, if it has one."""
    if skill and kind != "script":
        sys.path[:0] = [skill] if kind == "skill module" else [skill, f"{skill}/scripts"]
    if kind in ("script", "file"):
        _place_script(target)
    elif kind == "code":
        sys.path.insert(0, "")
        sys.argv[:] = ["-c"]
    else:
        if kind == "module":
            sys.path.insert(0, os.getcwd())
        sys.argv[:] = ["-m"]
        sys.orig_argv += ("-m", target)


def module_runner(name: str) -> Callable[[], object]:
    return partial(vars(runpy)["_run_module_as_main"], name)


def seed_random() -> None:
    """What `random.seed` comes to, without its two layers of Python."""
    state = vars(random)
    state["_random"].Random.seed(state["_inst"], host.seed)
    state["_inst"].gauss_next = None
    seeds.chosen.discard("random")


def dedent(source: str) -> str:
    """Remove the indentation that all lines share, as `python -c` does. Without any, blank lines keep their spaces."""
    if not source.lstrip("\n").startswith((" ", "\t")):
        return source
    lines = source.split("\n")
    margins = [line[: -len(text)] for line in lines if (text := line.lstrip(" \t"))]
    width = len(os.path.commonprefix(margins))
    return "\n".join(line[width:] if line.strip(" \t") else "" for line in lines) if width else source


def program(source: str) -> Callable[[], object]:
    """Return what runs source that has no file, with its lines kept for tracebacks."""
    global main_source
    main_source = source
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    linecache.cache["<code>"] = (len(source), None, [f"{line}\n" for line in lines], "<code>")
    return partial(exec, compile(source, "<code>", "exec", dont_inherit=True), _namespace)


def begin(seed: str, variables: dict[str, str], heeded: bool = True, is_child: bool = False) -> None:
    """Set the seed and the variables, and act on those that an interpreter reads as it starts."""
    if variables:
        os.environ.update(variables)
        zone.variable = variables.get("TZ", zone.variable)
        if heeded and (paths := variables.get("PYTHONPATH")):
            at = next(at for at, folder in enumerate(sys.path) if folder.startswith("/lib/"))
            sys.path[at:at] = map(os.path.abspath, paths.split(":"))
        if heeded and variables.get("PYTHONUNBUFFERED", "") not in ("", "0") and not _script:
            unbuffer()
        if heeded and any(name.startswith("PYTHON") for name in variables):
            interpreter_variables.apply(variables, is_child)
    host.seed = int(seed)
    postponed, preloaded.postponed = preloaded.postponed, None
    for renew in postponed or ():
        renew()


def unbuffer() -> None:
    """As `python -u` does. The streams stay the same objects, since a module that was imported early may hold them."""
    streams: list[Any] = [sys.stdout, sys.stderr]
    for stream in streams:
        if raw := getattr(stream.buffer, "raw", None):
            _buffers.append(stream.buffer)
            stream.__init__(raw, stream.encoding, stream.errors, "\n", write_through=True)
