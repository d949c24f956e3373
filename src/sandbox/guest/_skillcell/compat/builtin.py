"""Additions to the modules that are written in C."""

import _ctypes
import _operator
import errno
import fcntl
import os
import posix
import time
from collections.abc import Callable
from typing import Any, NoReturn

from .. import host, imports, threads
from ..integers import maxsize
from . import clock, constants, errors

no_process = host.refusal("subprocess", lambda: OSError(errno.ENOSYS, "The sandbox cannot start a process"))
# The offset of `tp_clear` in a type object.
_TP_CLEAR = 96
_raise_signal, _leave = posix.kill, posix._exit
_putenv, _unsetenv = posix.putenv, posix.unsetenv
# What the process's environment has been given, since Python cannot read it back. None is a variable that was unset.
put_variables: dict[bytes, str | bytes | None] = {}


def patch() -> None:
    errors.patch()
    constants.patch()
    threads.patch()
    additions: dict[str, Callable[..., object]] = {"fork": no_process, "execv": execv, "execve": execv}
    additions |= dict.fromkeys(("geteuid", "getgid", "getegid"), posix.getuid)
    additions |= {function.__name__: function for function in (_exit, getgroups, kill, lchown, link, system, times)}
    additions |= {"putenv": putenv, "unsetenv": unsetenv}
    posix.__dict__.update(additions)
    os.__dict__.update(additions)
    os.__dict__["__all__"] += additions.keys() - os.__all__
    os.supports_follow_symlinks.add(link)
    clock.patch()
    fcntl.__dict__["flock"] = staticmethod(flock)
    maxsize.install()
    _mend_methodcaller()


def _mend_methodcaller() -> None:
    """Its `tp_clear` has the wrong C type, so collecting one traps. It is immutable, and so can do without any."""
    word: Any = type("word", (vars(_ctypes)["_SimpleCData"],), {"_type_": "I"})
    word.from_address(id(_operator.methodcaller) + _TP_CLEAR).value = 0


def _exit(status: int) -> NoReturn:
    try:
        imports.report()
    finally:
        _leave(status)


def execv(path: str | os.PathLike[str], *_rest: object) -> NoReturn:
    host.refuse("subprocess", os.path.basename(os.fsdecode(path)))
    raise OSError(errno.ENOSYS, "The sandbox cannot start a process")


def system(command: str | bytes) -> int:
    """For a line that cannot be run, return what a shell that cannot find its program would."""
    from .. import children, programs

    try:
        words = programs.command_for(command, True, None)
    except programs.Unavailable as program:
        host.refuse("subprocess", program)
        return 127 << 8
    code = children.run(words, [0, 1, 2], None, None, None)
    return -code if code < 0 else code << 8


def putenv(name: str | bytes, value: str | bytes, /) -> None:
    _putenv(name, value)
    put_variables[os.fsencode(name)] = value


def unsetenv(name: str | bytes, /) -> None:
    _unsetenv(name)
    put_variables[os.fsencode(name)] = None


def flock(fd: Any, operation: int, /) -> None:
    """The C library's own does nothing, and reports success."""
    number = fd if isinstance(fd, int) else fd.fileno()
    host.request("flock", f"{number:d}", f"{operation:d}")


def getgroups() -> list[int]:
    return [os.getgid()]


def kill(pid: int, signal: int, /) -> None:
    """There is no other process. Pyodide says EPERM, which tells a script that one is alive."""
    if pid not in (0, os.getpid()):
        raise OSError(errno.ESRCH, os.strerror(errno.ESRCH))
    _raise_signal(os.getpid(), signal)


def lchown(path: str | os.PathLike[str], uid: int, gid: int) -> None:
    os.chown(path, uid, gid, follow_symlinks=False)


def link(src: str | os.PathLike[str], dst: str | os.PathLike[str], *, follow_symlinks: bool = True) -> None:
    """Pyodide has no system call for a hard link."""
    try:
        os.stat(src, follow_symlinks=follow_symlinks)
        host.request("link", os.fsdecode(os.path.realpath(src) if follow_symlinks else src), os.fsdecode(dst))
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(src), None, os.fspath(dst)) from None


def times() -> os.times_result:
    return os.times_result((time.process_time(), 0.0, 0.0, 0.0, time.monotonic()))
