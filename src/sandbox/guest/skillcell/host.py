"""The host's functions, as far as the policy grants them: `host.lookup(id=3)`. Keywords and results are JSON values."""

import errno as _errno
from collections.abc import Callable as _Callable
from typing import Any as _Any

from _skillcell import host as _host
from _skillcell import outside as _outside


class HostError(Exception):
    """The function threw. This has its message."""


def _result(name: str, head: dict[str, _Any], body: bytes) -> _Any:
    if "refused" in head:
        raise PermissionError(_errno.EACCES, f"The policy does not grant the function {name}")
    if "error" in head:
        raise HostError(body.decode(errors="replace"))
    return _outside.decode(body)


def _refuse(name: str) -> _Any:
    """A run with no grant has no broker to ask."""
    _host.refuse("function", name)
    return _result(name, {"refused": name}, b"")


def __getattr__(name: str) -> _Callable[..., _Any]:
    if name.startswith("__"):
        raise AttributeError(name)

    def function(**keywords: object) -> _Any:
        if not _host.granted:
            return _refuse(name)
        return _result(name, *_outside.ask("call", {"name": name}, _outside.encode(keywords)))

    function.__name__ = function.__qualname__ = name
    globals()[name] = function
    return function
