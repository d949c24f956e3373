"""The host's functions, to await: `await async_host.lookup(id=3)`. Those that wait together run together."""

import asyncio as _asyncio
from collections.abc import Callable as _Callable
from collections.abc import Coroutine as _Coroutine
from typing import Any as _Any

from _skillcell import host as _host
from _skillcell import outside as _outside
from _skillcell import overlap as _overlap

from .host import HostError as HostError
from .host import _refuse, _result  # pyright: ignore[reportPrivateUsage]


def __getattr__(name: str) -> _Callable[..., _Coroutine[_Any, _Any, _Any]]:
    if name.startswith("__"):
        raise AttributeError(name)

    async def function(**keywords: object) -> _Any:
        if not _host.granted:
            return _refuse(name)
        loop = _asyncio.get_running_loop()
        answer: _asyncio.Future[tuple[dict[str, _Any], bytes]] = loop.create_future()

        def take(head: dict[str, _Any], body: bytes) -> None:
            if not answer.done():
                answer.set_result((head, body))

        question = _overlap.Question(loop, "call", {"name": name}, _outside.encode(keywords), take)
        try:
            return _result(name, *await answer)
        finally:
            question.cancel()

    function.__name__ = function.__qualname__ = name
    globals()[name] = function
    return function
