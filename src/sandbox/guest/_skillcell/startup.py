"""What `python3 script.py` does before the script's first line."""

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.machinery import SourceFileLoader
from time import time_ns
from types import CodeType
from typing import Any

from . import collector, host, packages, prelude, sealing, shadows, zone

# The globals of the image's `logging` module, which a script may drop from `sys.modules`.
logging_state: dict[str, Any] = {}
_main: Callable[[], object] | None = None
_script: CodeType | None = None
# A buffer closes its file when it is freed.
_buffers: list[object] = []


def load(code: bytes, path: str, module: str, folder: str, siblings: str, standing: str, *imports: str) -> bytes:
    """Do the part that depends only on the script. The host keeps the result for later runs (see loader.ts)."""
    global _main
    shadowed = shadows.make_way_for(siblings.split("/"))
    _import_early(() if shadowed else imports)
    host.granted = "granted" in standing
    if "sealed" in standing:
        sealing.seal()
    if not path:
        # Code runs as with `python -c`. `folder` is its skill's, if it has one.
        folders = ["", folder, f"{folder}/scripts"] if folder else [""]
        shadows.known.update(folders, ["/work"])
        sys.path[:0] = folders
        sys.argv[:] = ["-c"]
        return b""
    shadows.known.add(folder)
    sys.path.insert(0, folder)
    sys.argv[:] = [path]
    sys.orig_argv += ("-m", module) if module else (path,)
    if module:
        _main = module_runner(module)
    else:
        namespace = vars(sys.modules["__main__"])
        namespace.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
        if code:
            compiled = marshal.loads(code)
            _use(compiled)
            return packages.load(compiled, imports)
    return b""


def _use(script: CodeType) -> None:
    global _main, _script
    _main, _script = partial(exec, script, vars(sys.modules["__main__"])), script


def start_prelude(_tail: bytes, limit: str) -> Callable[[], object]:
    return prelude.prepare(_script, int(limit), _use)


def module_runner(name: str) -> Callable[[], object]:
    import runpy

    return partial(vars(runpy)["_run_module_as_main"], name)


def _import_early(imports: tuple[str, ...]) -> None:
    """Each item is a module, then the names that the script takes from it."""
    before = len(sys.modules)
    for module, *names in map(str.split, imports):
        if module.partition(".")[0] in shadows.STANDARD or module == "_skillcell.commands":
            # The script's own import raises it again.
            with suppress(Exception):
                __import__(module, fromlist=names)
    if len(sys.modules) > before:
        shadows.note_preloaded(list(sys.modules)[before:])
    # The host must see any output now, to know that it cannot keep this state.
    sys.stdout.flush()
    sys.stderr.flush()
    # Each run has its own venv, or none.
    for folder in sys.path[-2:]:
        sys.path_importer_cache.pop(folder, None)
    collector.freeze()


def start(source: bytes, seed: str, variables: str, *rest: str) -> Callable[[], object]:
    """Return what runs the script. The host calls it, so that no frame of ours is beneath the script's."""
    count = int(variables)
    begin(seed, dict(entry.split("=", 1) for entry in rest[:count]) if count else {})
    sys.argv += rest[count:]
    sys.orig_argv += rest[count:]
    packages.start()
    if _main:
        return _main
    if sys.argv[0] == "-c" and (main := os.environ.pop("SKILLCELL_MAIN", "")):
        # A front end runs a module, or a file of the working directory. The code only told `load` what to import.
        if main.startswith("-m "):
            import runpy

            sys.argv[0], sys.path[0] = "-m", os.getcwd()
            return partial(vars(runpy)["_run_module_as_main"], main[3:])
        sys.argv[0], sys.path[0] = main, os.path.dirname(main)
        vars(sys.modules["__main__"]).update(__file__=main, __loader__=SourceFileLoader("__main__", main))
    if sys.argv[0] == "-c":
        return program(source.decode("utf-8-sig"))
    with open(sys.argv[0], "rb") as script:
        code = compile(script.read(), sys.argv[0], "exec", dont_inherit=True)
    return partial(exec, code, vars(sys.modules["__main__"]))


def program(source: str) -> Callable[[], object]:
    """Return what runs source that has no file, with its lines kept for tracebacks."""
    import linecache

    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    linecache.cache["<code>"] = (len(source), None, [f"{line}\n" for line in lines], "<code>")
    return partial(exec, compile(source, "<code>", "exec", dont_inherit=True), vars(sys.modules["__main__"]))


def begin(seed: str, variables: dict[str, str], use_path: bool = True) -> None:
    """Set the seed and the variables, and act on those that an interpreter reads as it starts."""
    if variables:
        if folder := variables.pop("SKILLCELL_CWD", ""):
            os.chdir(folder)
        os.environ.update(variables)
        if "TZ" in variables:
            zone.tzset()
        if use_path and (paths := variables.get("PYTHONPATH")):
            at = next(at for at, folder in enumerate(sys.path) if folder.startswith("/lib/"))
            shadows.put_ahead(at, [*map(os.path.abspath, paths.split(":"))])
        if use_path and variables.get("PYTHONUNBUFFERED", "") not in ("", "0"):
            unbuffer()
    if seed != "0":
        host.seed = int(seed)
        if random := sys.modules.get("random"):
            # What `random.seed` comes to, without its two layers of Python.
            random._random.Random.seed(random._inst, host.seed)
    logging_state["_startTime"] = time_ns()


def unbuffer() -> None:
    """As `python -u` does. The streams stay the same objects, since a module that was imported early may hold them."""
    streams: list[Any] = [sys.stdout, sys.stderr]
    for stream in streams:
        if raw := getattr(stream.buffer, "raw", None):
            _buffers.append(stream.buffer)
            stream.__init__(raw, stream.encoding, stream.errors, "\n", write_through=True)
