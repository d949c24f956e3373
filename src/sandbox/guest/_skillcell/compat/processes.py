"""Modules that start programs or load native code. They record the attempt, or do without."""

import errno
import os
from typing import Any, NoReturn

from .. import host
from .builtin import no_process, program_of


def subprocess(module: Any) -> None:
    def _execute_child(_self: object, args: Any, *rest: object) -> NoReturn:
        host.refuse("subprocess", program_of(args, shell=bool(rest[8])))
        program = args if isinstance(args, str | bytes | os.PathLike) else next(iter(args), None)
        # Scripts already handle this error, as meaning that the program is not installed.
        raise FileNotFoundError(errno.ENOENT, "The sandbox cannot start a process", program)

    module._can_fork_exec = True
    module.Popen._execute_child = _execute_child


def multiprocessing(module: Any) -> None:
    module.BaseProcess.start = no_process


def process_pool(module: Any) -> None:
    module._check_system_limits = no_process


def ctypes(module: Any) -> None:
    """Its types work. Loading a library does not, even one that is nowhere to be found."""
    load = module._dlopen

    def _dlopen(name: object, *rest: object) -> int:
        if name:
            host.refuse("native_code", name)
            raise OSError(f"{name}: the sandbox cannot load a native library")
        return load(name, *rest)

    module._dlopen = _dlopen


def platform(module: Any) -> None:
    module._Processor.get = classmethod(lambda _cls: "")
    module._syscmd_file = lambda _target, default="": default


def webbrowser(module: Any) -> None:
    def open_url(*_args: object, **_kwargs: object) -> bool:
        host.refuse("subprocess", "a web browser")
        return False

    module.open = module.GenericBrowser.open = open_url
