"""Modules that start programs or load native code. They record the attempt, or do without."""

import errno
import functools
import os
import sys
from typing import Any

from .. import host, imports


def subprocess(module: Any) -> None:
    def _execute_child(self: Any, args: Any, executable: Any, *rest: Any) -> None:
        from .. import children, programs

        pass_fds, cwd, env, shell, ends = rest[2], rest[3], rest[4], bool(rest[7]), rest[8:14]
        try:
            words = programs.command_for(args, shell, env)
            if executable and not (shell and os.path.basename(os.fsdecode(executable)) in ("sh", "bash")):
                raise programs.Unavailable(os.path.basename(os.fsdecode(executable)))
            if pass_fds:
                raise programs.Unavailable(os.path.basename(words[0]))
        except programs.Unavailable as unavailable:
            host.refuse("subprocess", unavailable)
        else:
            return children.start(self, words, cwd, env, ends)
        program = args if isinstance(args, str | bytes | os.PathLike) else next(iter(args), None)
        # Scripts already handle this error, as meaning that the program is not installed.
        raise FileNotFoundError(errno.ENOENT, "The sandbox cannot start a process", program)

    def _wait(self: Any, timeout: float | None) -> int:
        from .. import children

        return children.wait(self, timeout, module.TimeoutExpired)

    talk = module.Popen._communicate

    def _communicate(self: Any, given: Any, _end: object, timeout: float | None) -> tuple[Any, Any]:
        from .. import children

        return children.communicate(self, functools.partial(talk, self, given, None, timeout), timeout)

    def send_signal(self: Any, signal: int) -> None:
        """Only a child that has not started yet can be alive."""
        if vars(self).pop("_finish", None):
            self.returncode = -signal

    module.Popen._timed_out = None
    module.Popen._wait, module.Popen._communicate, module.Popen.send_signal = _wait, _communicate, send_signal
    module.Popen._internal_poll = lambda self, _deadstate=None: self.returncode
    module._can_fork_exec = True
    module.Popen._execute_child = _execute_child


def child_watcher(module: Any) -> None:
    """asyncio needs no thread to wait for a child: it has ended, or does when its stdin is closed."""

    def add_child_handler(_self: object, pid: int, callback: Any, transport: Any) -> None:
        from .. import children

        process = transport._proc
        if process.returncode is None:
            children.after_close(process.stdin, lambda: callback(pid, process.returncode, transport))
        else:
            callback(pid, process.returncode, transport)

    module._ThreadedChildWatcher.add_child_handler = add_child_handler


def shutil(module: Any) -> None:
    """A script that looks for a program, and goes on without, was refused it as much as one that tried to start it."""
    search = module.which

    @functools.wraps(search)
    def which(cmd: Any, mode: int = os.F_OK | os.X_OK, path: Any = None) -> Any:
        from .. import programs

        folders = os.get_exec_path() if path is None else os.fsdecode(path).split(":")
        if place := programs.locate(os.fsdecode(cmd), folders):
            return os.fsencode(place) if isinstance(cmd, bytes) else place
        found = search(cmd, mode, path)
        if found is None and imports.is_own_code(sys._getframe(1).f_code.co_filename):
            program = os.path.basename(os.fsdecode(cmd))
            if not program.startswith("python"):
                host.refuse("subprocess", program)
        return found

    module.which = which


def platform(module: Any) -> None:
    module._Processor.get = classmethod(lambda _cls: "")
    module._syscmd_file = lambda _target, default="": default


def uuid(module: Any) -> None:
    """Each of its ways to find the machine's address starts a program or asks the network."""
    module._GETTERS.clear()


def webbrowser(module: Any) -> None:
    def open_url(*_args: object, **_kwargs: object) -> bool:
        host.refuse("subprocess", "a web browser")
        return False

    module.open = module.GenericBrowser.open = open_url
