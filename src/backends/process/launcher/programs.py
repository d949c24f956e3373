"""Names the programs that a script starts, for `sitecustomize.py`. A run that starts none never reads this file."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    # Not at run time, when a file of the skill could stand in for it.
    from collections.abc import Callable, Mapping, Sequence

MAX_PROGRAMS = 100
named: set[str] = set()


def exists(program: str, cwd: str, env: "Mapping[str, str] | None") -> bool:
    folders = [""] if os.path.dirname(program) else os.get_exec_path(env)
    endings = ("", ".exe") if sys.platform == "win32" else ("",)
    paths = (os.path.join(cwd, folder, program + ending) for folder in folders for ending in endings)
    return any(os.access(path, os.X_OK) and os.path.isfile(path) for path in paths)


def starting(
    note: "Callable[..., None]",
    executable: str | None,
    args: "str | Sequence[str]",
    cwd: str | None = None,
    env: "Mapping[str, str] | None" = None,
) -> None:
    """Takes the fields of the audit event `subprocess.Popen`. A word is noted only if it is a program's file."""
    words = [os.fsdecode(executable)] if executable else []
    if isinstance(args, (str, bytes)):
        words += os.fsdecode(args).split(None, 1)[:1]
    elif len(args) > 2 and args[1] == "-c" and words[0].endswith("sh"):
        words += os.fsdecode(args[2]).split(None, 1)[:1]
    for word in words:
        name = os.path.basename(word)
        if name not in named and len(named) < MAX_PROGRAMS and exists(word, os.fsdecode(cwd or ""), env):
            named.add(name)
            note("program", name)
