"""A line after `!`. It can start what any script can: see `programs.py`."""

import re
import subprocess
from types import FrameType
from typing import Any

# A dollar sign in single quotes is left for the program, as IPython leaves it.
_FIELD = re.compile(r"\{\{|\}\}|\$\$|\{([^{}]*)\}|\$(\w+(?:\.\w+)*)(?=(?:[^']*'[^']*')*[^']*$)")
_WHAT_RUNS = (
    "It has python, pip and file commands such as ls, cat and grep, with pipes, && and redirections. "
    "Use %cd for cd, {expression} for a variable, and Python for the rest."
)


class Lines(list[str]):
    """What `x = !ls` gives, with the attributes of IPython's `SList` that notebooks use."""

    s = spstr = property(" ".join)
    n = nlstr = property("\n".join)
    l = list = property(list[str])  # noqa: E741

    def grep(self, pattern: str, prune: bool = False) -> Lines:
        return Lines(line for line in self if bool(re.search(pattern, line, re.IGNORECASE)) != prune)


def variables_of(frame: FrameType) -> dict[str, Any]:
    return {**frame.f_globals, **frame.f_locals}


def expand(line: str, frame: FrameType) -> str:
    """Fill in `{expression}` and `$name`. As in IPython, a line in which any of them fails stays as it is."""

    def value(field: re.Match[str]) -> str:
        if field.lastindex is None:
            return field[0][0]
        return eval("f'''{" + field[field.lastindex] + "}'''", variables_of(frame))

    try:
        return _FIELD.sub(value, line)
    except Exception:
        return line


def run(line: str) -> tuple[int, str]:
    """Return the exit code and all that was printed."""
    line = re.sub(r"^\s*uv (?=pip )", "", line)
    if not line.strip():
        return 0, ""
    try:
        done = subprocess.run(
            line, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
    except FileNotFoundError:
        # The refusal is recorded, so the result names the program and what would allow it.
        return 127, f"The sandbox cannot run this line: {line.strip()}\n{_WHAT_RUNS}\n"
    return done.returncode, done.stdout.decode(errors="replace")
