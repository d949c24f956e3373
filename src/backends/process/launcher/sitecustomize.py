"""Runs just before a script that Python itself starts: gives it its arguments and variables, and notes what it does.

In the control folder, `launch` holds NUL-separated fields: the skill's folder, the number of arguments, the arguments,
and NAME=VALUE pairs. Notes go to `facts`, five fields to a note. This file is compiled at each start, by every Python
that the backend accepts, so it is short and imports only what is built in.
"""

import atexit
import os
import sys
import time

here, work, pid = os.environ.pop("PYTHONPATH"), os.getcwd(), os.getpid()
control = os.environ.pop("SKILLCELL_CONTROL")
with open(f"{control}/launch", "rb") as file:
    root, count, *rest = file.read().decode().split("\0")
noted, loaded = set(), {}
real_audit, real_system = sys.audit, os.system


def note(*fields: object) -> None:
    text = "".join(str(field).replace("\0", "")[:4000] + "\0" for field in (*fields, "", "", "", "")[:5])
    try:
        if text not in noted:
            noted.add(text)
            with open(f"{control}/facts", "ab") as facts:
                facts.write(text.encode(errors="replace"))
    except OSError:
        pass


def load(name: str) -> dict:
    if name not in loaded:
        with open(f"{here}/{name}.py", "rb") as file:
            exec(file.read(), module := {})
        loaded[name] = module
    return loaded[name]


def starting(*fields: object) -> None:
    try:
        load("programs")["starting"](note, *fields)
    except Exception:
        # Wrong arguments are for the call itself to refuse.
        return


def audit(event: str, /, *fields: object) -> None:
    """`subprocess` calls this. A real audit hook would also be called for each `id()`, and slow the script down."""
    real_audit(event, *fields)
    if event == "subprocess.Popen":
        starting(*fields)


def system(command: str) -> int:
    starting("/bin/sh", command)
    return real_system(command)


def is_own(path: str) -> bool:
    return path.startswith(root + os.sep) and "site-packages" not in path[len(root) :]


class FirstFinder:
    """After start-up, `python -m` puts the working directory first on the path. The skill's folder belongs there."""

    done = False

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> None:
        if not cls.done and sys.path[0] == work:
            sys.path[0], cls.done = root, True


class LastFinder:
    """Asked only for what no other finder has."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            if frame.f_code.co_name in ("create_module", "exec_module"):
                # A library is asking, and a compiled one has no frame of its own.
                return
            frame = frame.f_back
        wanted = path is None and name not in sys.stdlib_module_names and is_own(frame.f_code.co_filename)
        if wanted and not os.path.isdir(f"{root}/{name}") and not os.path.isfile(f"{root}/{name}.py"):
            note("missing", name)


@atexit.register
def report() -> None:
    # A forked child ends here too, but its parent may not mind.
    if hasattr(sys, "last_value") and os.getpid() == pid:
        load("report")["report"](sys.last_value, root, is_own, note)


# The interpreter may have a file of this name too.
sys.path.remove(here)
myself = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    pass
finally:
    sys.modules.setdefault(__name__, myself)
    sys.argv[1:] = rest[: int(count)]
    for pair in rest[int(count) :]:
        name, _, value = pair.partition("=")
        os.environ[name] = value
    # With its module's name, so that it can still be pickled for a pool of processes.
    sys.audit, os.system, system.__module__ = audit, system, "os"
    if hasattr(time, "tzset"):
        time.tzset()
    sys.meta_path[:] = [FirstFinder] * (sys.argv[0] == "-m") + [*sys.meta_path, LastFinder]
