"""The one function that the host calls."""

from collections.abc import Callable
from functools import partial

from . import bytecode, fragments, packages, shutdown, startup, zone


def _start_child(_tail: bytes, *fields: str) -> object:
    from . import command_line

    return command_line.start(*fields)


_commands: dict[str, Callable[..., object]] = {
    "load": startup.load,
    "start": startup.start,
    "child": _start_child,
    "finish": lambda _tail: shutdown.finish(None),
    "salvage": lambda _tail: shutdown.salvage(),
    "compile": bytecode.compile_source,
    "fragment": fragments.make,
    "preload": packages.import_ahead,
    **{name: partial(packages.call_native, name) for name in ("dlopen", "dlsym", "closure")},
    "calendar": zone.convert,
}


def dispatch(message: bytes | BaseException) -> object:
    """Take a message (see message.ts), or the exception that ended the script."""
    if isinstance(message, BaseException):
        return shutdown.finish(message)
    head, _, tail = message.partition(b"\xff")
    command, *fields = head.decode().split("\0")
    return _commands[command](tail, *fields)
