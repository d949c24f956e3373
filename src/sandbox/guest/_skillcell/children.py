"""Python that starts Python. The child gets a fresh interpreter on the same files, and runs while its parent waits."""

import atexit
import errno
import itertools
import os
import signal
import stat
import sys
from collections.abc import Callable, Mapping
from typing import Any

from . import host, sealing
from .compat import builtin

# What a child exits with when the time that its parent gave it is up.
EXPIRED = 128 + signal.SIGKILL
_numbers = itertools.count(1)


def environment() -> dict[str, str]:
    """What a child inherits. `os.putenv` and `os.unsetenv` change it without a trace in `os.environ`."""
    variables = {**os.environ, **{os.fsdecode(name): value for name, value in builtin.put_variables.items()}}
    return {name: os.fsdecode(value) for name, value in variables.items() if value is not None}


def run(words: list[str], fds: list[int], cwd: Any, env: Mapping[Any, Any] | None, timeout: float | None) -> int:
    """Run a child to its end, on these standard streams, and return what `Popen.returncode` would be."""
    variables = [
        f"{os.fsdecode(name)}={os.fsdecode(value)}" for name, value in (environment() if env is None else env).items()
    ]
    if any("\0" in word for word in (*words, *variables)):
        raise ValueError("embedded null byte")
    seed = (host.seed << 32) + next(_numbers)
    standing = ["1" if host.granted else "", "1" if sealing.sealed else ""]
    fields = ["child", str(seed), *standing, str(timeout or ""), str(len(variables)), *variables, *words]
    start = "\0".join(fields).encode(errors="backslashreplace") + b"\xff"
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(cwd or ".")
        ending, _, code = host.request("spawn", *map(str, fds), tail=start).partition(b" ")
    except BlockingIOError:
        host.refuse("subprocess", words[0])
        raise OSError(errno.EAGAIN, "Python has started Python too many levels deep") from None
    finally:
        os.fchdir(here)
        os.close(here)
    if ending != b"exit":
        return -signal.SIGSEGV
    return -signal.SIGKILL if timeout and int(code) == EXPIRED else int(code)


def start(process: Any, words: list[str], cwd: Any, env: Any, ends: tuple[int, ...]) -> None:
    """Stand in for `Popen._execute_child`. A child that reads from its parent runs once that has closed the pipe."""
    if cwd and not stat.S_ISDIR(os.stat(cwd).st_mode):
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), cwd)
    given = ends[0], ends[3], ends[5]
    fds = [os.dup(own if end == -1 else end) for own, end in enumerate(given)]
    process._close_pipe_fds(*ends)
    process.pid = os.getpid() + next(_numbers)
    variables = environment() if env is None else dict(env)
    folder = os.path.abspath(cwd or ".")
    # `run` and `call` take the timeout, but hand it to `Popen` only later.
    caller = sys._getframe(3)
    process._timeout = caller.f_locals.get("timeout") if caller.f_globals.get("__name__") == "subprocess" else None

    def finish() -> None:
        del process._finish
        timeout = process._timeout
        try:
            code = run(words, fds, folder, variables, timeout)
            process._timed_out = timeout if timeout and code == -signal.SIGKILL else None
            process.returncode = code
        finally:
            for fd in fds:
                os.close(fd)

    process._finish = finish
    if process.stdin is None:
        finish()
    else:
        after_close(process.stdin, lambda: hasattr(process, "_finish") and finish())
        # A parent that talks with its child as that runs needs two real processes.
        atexit.register(lambda: hasattr(process, "_finish") and host.refuse("subprocess", words[0]))


def after_close(file: Any, then: Callable[[], object]) -> None:
    close = file.close

    def close_and_go_on() -> None:
        file.close = close
        close()
        then()

    file.close = close_and_go_on


def wait(process: Any, timeout: float | None, expired: Callable[[Any, float], Exception]) -> int:
    if hasattr(process, "_finish"):
        process._timeout = process._timeout or timeout
        process.stdin.close()
    if passed := process._timed_out:
        process._timed_out = None
        raise expired(process.args, passed)
    return process.returncode


def communicate(process: Any, talk: Callable[[], tuple[Any, Any]], timeout: float | None) -> tuple[Any, Any]:
    """`talk` is `Popen._communicate` with no time limit. The child has that, and all that it wrote is read first."""
    process._timeout = process._timeout or timeout
    import subprocess

    try:
        return talk()
    except subprocess.TimeoutExpired as error:
        parts = process._fileobj2output
        error.stdout, error.stderr = (b"".join(parts.get(one, ())) or None for one in (process.stdout, process.stderr))
        raise
