"""What a child interpreter makes of its command line."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib.machinery import SourceFileLoader
from typing import NoReturn

from . import bytecode, children, host, sealing, startup


def _refuse(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    raise SystemExit(2)


def _read_options(words: list[str]) -> dict[str, str]:
    """Take the interpreter's own options off the front of `words`."""
    options: dict[str, str] = {}
    while words and words[0].startswith("-") and words[0] != "-" and not options.keys() & {"c", "m"}:
        word = words.pop(0)
        if word == "--":
            break
        letters = "V" if word == "--version" else word[1:]
        for at, letter in enumerate(letters):
            if letter in "cmWX":
                if not letters[at + 1 :] and not words:
                    _refuse(f"Argument expected for the -{letter} option")
                options[letter] = letters[at + 1 :] or words.pop(0)
                if letter == "W":
                    sys.warnoptions.append(options[letter])
                break
            if letter not in "bBEIOPqsSuV":
                _refuse(f"Unknown option: {word}")
            options[letter] = ""
    return options


def start(seed: str, granted: str, sealed: str, timeout: str, variables: str, *rest: str) -> Callable[[], object]:
    """Return what runs the child's script, module or code."""
    host.granted = bool(granted)
    if sealed:
        sealing.seal()
    count = int(variables)
    environment = dict(entry.split("=", 1) for entry in rest[:count])
    sys.orig_argv[:] = rest[count:]
    words = list(rest[count + 1 :])
    options = _read_options(words)
    os.environ.clear()
    heeded = not options.keys() & {"E", "I"}
    startup.begin(seed, environment, heeded, is_child=True)
    if timeout:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(children.EXPIRED))
        signal.setitimer(signal.ITIMER_REAL, max(float(timeout), 1e-6))
    if "u" in options:
        startup.unbuffer()
    vars(warnings)["_processoptions"](sys.warnoptions)
    if "O" in options:
        # The interpreter has started without it, so the child would run its assertions.
        host.refuse("subprocess", "python -O")
    if "V" in options:
        return partial(print, "Python", sys.version.split()[0])

    def put_first(folder: str) -> None:
        if not options.keys() & {"I", "P"} and not (heeded and environment.get("PYTHONSAFEPATH")):
            sys.path.insert(0, folder)

    if "m" in options:
        sys.argv[:] = ["-m", *words]
        put_first(os.getcwd())
        return startup.module_runner(options["m"])
    if "c" in options or not words or words[0] == "-":
        sys.argv[:] = ["-c", *words] if "c" in options else words or [""]
        put_first("")
        return startup.program(startup.dedent(options["c"]) if "c" in options else sys.stdin.read())

    sys.argv[:] = words
    path = os.path.abspath(os.path.join(words[0], "__main__.py") if os.path.isdir(words[0]) else words[0])
    try:
        with io.open_code(path) as script:
            code = bytecode.load(path) or compile(script.read(), path, "exec", dont_inherit=True)
    except OSError as error:
        _refuse(f"{sys.orig_argv[0]}: can't open file {path!r}: [Errno {error.errno}] {error.strerror}")
    put_first(os.path.dirname(os.path.realpath(path)))
    namespace = vars(sys.modules["__main__"])
    namespace.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    return partial(exec, code, namespace)
