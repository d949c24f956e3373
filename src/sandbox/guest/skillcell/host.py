"""The host's functions, as far as the policy grants them: `host.lookup(id=3)`. Keywords and results are JSON values."""

import errno as _errno
from collections.abc import Callable as _Callable
from typing import Any as _Any

from _skillcell import host as _host
from _skillcell import outside as _outside


class HostError(Exception):
    """The function threw. This has its message."""


def __getattr__(name: str) -> _Callable[..., _Any]:
    if name.startswith("__"):
        raise AttributeError(name)

    def function(**keywords: object) -> _Any:
        if _host.granted:
            head, body = _outside.ask("call", {"name": name}, _outside.encode(keywords))
        else:
            _host.refuse("function", name)
            head, body = {"refused": name}, b""
        if "refused" in head:
            raise PermissionError(_errno.EACCES, f"The policy does not grant the function {name}")
        if "error" in head:
            raise HostError(body.decode(errors="replace"))
        return _outside.decode(body)

    function.__name__ = function.__qualname__ = name
    globals()[name] = function
    return function
