"""What `python3 script.py` does after the script's last line, in the order of CPython's `Py_FinalizeEx`."""

import atexit
import sys
from collections.abc import Callable
from contextlib import suppress

from . import diagnosis, imports, startup, teardown, threads

# Set in a notebook, whose interpreter lives on. It takes the place of the exit, and gives the exit code.
end_cell: Callable[[BaseException | None], int] | None = None


def finish(error: BaseException | None) -> bytes:
    """Return the exit code, as one byte."""
    if end_cell:
        return bytes([end_cell(error) & 255])
    code = 0
    if error is not None:
        code = report(error)
        if isinstance(error, SystemExit):
            teardown.release_frames(error)
    if threading := sys.modules.get("threading"):
        try:
            threading._shutdown()
        except BaseException as failure:
            with suppress(Exception):
                print(f"Exception ignored on threading shutdown: {failure!r}", file=sys.stderr)
    atexit._run_exitfuncs()
    threads.stop()
    # The image's own exit handler, called only when it has more to flush than the handler of last resort.
    if len(startup.logging_state["_handlerList"]) != 1:
        startup.logging_state["shutdown"]()
    flushed = flush_streams()
    imports.report()
    if teardown.end_objects(error):
        flush_streams()
    return bytes([code & 255 if flushed else 120])


def salvage() -> None:
    """The host has cut the script off. Write out what it has buffered, and undo what it has not committed."""
    sys.setrecursionlimit(2**20)
    flush_streams()
    imports.report()
    teardown.flush_open_files()
    if "_sqlite3" in sys.modules:
        from . import databases

        databases.recover_all()


def flush_streams() -> bool:
    """Return whether the current streams took it. One that the script replaced may be in any state."""
    flushed = True
    state = vars(sys)
    original = state.get("stdout") is state.get("__stdout__") and state.get("stderr") is state.get("__stderr__")
    for name in ("stdout", "stderr") if original else ("stdout", "stderr", "__stdout__", "__stderr__"):
        try:
            stream = getattr(sys, name, None)
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed &= name.startswith("_")
    return flushed


def report(error: BaseException) -> int:
    """Print what ended the script, and return the exit code."""
    if isinstance(error, SystemExit):
        code = error.code
        if code is None or isinstance(code, int):
            if code:
                diagnosis.explain(error)
            return code or 0
        with suppress(Exception):
            print(code, file=sys.stderr)
    else:
        diagnosis.hide_our_frames(error)
        sys.__dict__.update(last_exc=error, last_type=type(error), last_value=error, last_traceback=error.__traceback__)
        try:
            sys.excepthook(type(error), error, error.__traceback__)
        except SystemExit as exit_from_hook:
            return report(exit_from_hook)
        except BaseException:
            sys.__excepthook__(type(error), error, error.__traceback__)
    diagnosis.explain(error)
    return 130 if isinstance(error, KeyboardInterrupt) else 1
